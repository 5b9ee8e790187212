package corral.cache.internal;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What one read wants to know from the store. A batch asks many in one round trip. */
final class Question<V> {

    final KeyState<V> state;
    final Store.Query query;

    private final Consumer<@Nullable StoreReply<V>> whenAnswered;
    private boolean answered;
    private @Nullable StoreReply<V> reply;

    Question(KeyState<V> state, Store.Query query, Consumer<@Nullable StoreReply<V>> whenAnswered) {
        this.state = state;
        this.query = query;
        this.whenAnswered = whenAnswered;
    }

    /** Only the first answer counts. It is null if the store is away, or was not asked after all. */
    void answer(@Nullable StoreReply<V> given) {
        if (!answered) {
            answered = true;
            reply = given;
            whenAnswered.accept(given);
        }
    }

    @Nullable
    StoreReply<V> reply() {
        return reply;
    }
}
