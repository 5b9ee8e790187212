package corral.cache;

import com.google.common.base.CharMatcher;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.function.UnaryOperator;

/** Holds the strategies on offer and the {@link Settings} in force. */
public final class Switchboard {

    private static final CharMatcher SEPARATORS = CharMatcher.anyOf("-_").or(CharMatcher.whitespace());

    private final List<Strategy> strategies;
    private volatile Settings settings;

    public Switchboard(Collection<Strategy> strategies, CacheProperties properties) {
        this.strategies =
                strategies.stream().sorted(Comparator.comparing(Strategy::name)).toList();
        this.settings =
                new Settings(named(properties.strategy()), properties.ttl(), properties.jitter(), properties.guard());
    }

    public Settings settings() {
        return settings;
    }

    /** Applies the whole change, or none of it if it throws. */
    public synchronized void change(UnaryOperator<Settings> change) {
        settings = change.apply(settings);
    }

    public List<String> names() {
        return strategies.stream().map(Strategy::name).toList();
    }

    /** Finds a strategy however its name was typed: {@code Single_Flight} is {@code single-flight}. */
    public Strategy named(String name) {
        return strategies.stream()
                .filter(strategy ->
                        SEPARATORS.removeFrom(strategy.name()).equalsIgnoreCase(SEPARATORS.removeFrom(name)))
                .findAny()
                .orElseThrow(
                        () -> new InvalidSettingException("strategy", name, "one of " + String.join(", ", names())));
    }
}
