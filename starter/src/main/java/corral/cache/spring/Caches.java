package corral.cache.spring;

import com.github.benmanes.caffeine.cache.Caffeine;
import corral.cache.Cache;
import corral.cache.CacheProperties;
import corral.cache.Codec;
import corral.cache.Corral;
import corral.cache.EntryOptions;
import corral.cache.Scheduler;
import corral.cache.codec.ObjectCodecs;
import corral.cache.internal.Connections;
import corral.cache.internal.Engine;
import corral.cache.internal.EvictedTags;
import corral.cache.internal.Key;
import corral.cache.internal.Listener;
import corral.cache.internal.Membership;
import corral.cache.internal.Memory;
import corral.cache.internal.Timers;
import corral.cache.redis.RedisConnection;
import corral.cache.redis.RedisStore;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.context.SmartLifecycle;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.util.function.SingletonSupplier;

/** Makes the named caches, and starts and stops them with the application. */
public final class Caches implements Corral, SmartLifecycle, DisposableBean {

    /** Each cache has memory and meters, so a name must not come from a request. */
    public static final int MAX_CACHES = 10_000;

    private static final int MAX_STAND_INS = 1000;

    /** @param valueType a declared type or a codec's class, to tell when one name is asked for in two ways */
    private record Named(Engine<?> engine, Type valueType) {}

    private final CorralSettings configured;
    private final RedisConnection redis;
    private final Scheduler scheduler;
    private final ObjectCodecs codecs;
    private final Outages outages;
    private final Connections connections;
    private final BiFunction<String, CacheProperties, Listener> listeners;
    private final Map<String, Named> caches = new ConcurrentSkipListMap<>();
    private final Map<String, String> namesByPrefix = new HashMap<>();
    private final Map<String, UnaryOperator<String>> namings = new ConcurrentHashMap<>();
    private final Map<String, Engine<?>> standIns = Caffeine.newBuilder()
            .maximumSize(MAX_STAND_INS)
            .executor(Runnable::run)
            .<String, Engine<?>>build()
            .asMap();
    /** For each group, a cache that keeps nothing. It sends the evictions of tags, and queues those that Redis refuses. */
    private final Map<String, Engine<?>> tagSenders = new ConcurrentHashMap<>();

    private final Supplier<List<String>> groupsInSettings;
    private final Memory memory;
    private final Groups groups;
    private final Timers timers;

    /** A cache works as soon as it is made, because a bean may use it while the application is still starting. */
    private volatile boolean stopped;

    Caches(
            CorralSettings configured,
            RedisConnection redis,
            Scheduler scheduler,
            ObjectCodecs codecs,
            Outages outages,
            Connections connections,
            BiFunction<String, CacheProperties, Listener> listeners) {
        this.configured = configured;
        this.redis = redis;
        this.scheduler = scheduler;
        this.codecs = codecs;
        this.outages = outages;
        this.connections = connections;
        this.listeners = listeners;
        this.memory = new Memory(configured.memoryBytes());
        this.groups = new Groups(redis, scheduler);
        this.timers = new Timers(
                scheduler,
                () -> Stream.of(
                                caches.values().stream().<Engine<?>>map(Named::engine),
                                standIns.values().stream(),
                                tagSenders.values().stream())
                        .flatMap(Function.identity()));
        this.groupsInSettings = SingletonSupplier.of(() -> configured.namesOfEachGroup().stream()
                .map(name -> configured.groupOf(name, configured.cache(name)))
                .toList())::obtain;
    }

    @Override
    public <V> Cache<V> cache(String name, Class<V> type) {
        return connected(open(name, type, () -> codecs.forType(type), () -> configured.cache(name)));
    }

    @Override
    public <V> Cache<V> cache(String name, ParameterizedTypeReference<V> type) {
        return connected(
                open(name, type.getType(), () -> codecs.forType(type.getType()), () -> configured.cache(name)));
    }

    @Override
    public <V> Engine<V> cache(String name, Codec<V> codec) {
        return connected(open(name, codec.getClass(), () -> codec, () -> configured.cache(name)));
    }

    @Override
    public <V> Engine<V> cache(String name, Codec<V> codec, CacheProperties properties) {
        return connected(open(name, codec.getClass(), () -> codec, () -> properties, CacheProperties::keyPrefix));
    }

    @Override
    public boolean evictTags(String... tags) {
        List.of(tags).forEach(EntryOptions::checkTag);
        List<Engine<?>> senders = tagSenders();
        List<CompletableFuture<Boolean>> sent = new ArrayList<>();
        for (Engine<?> sender : senders) {
            EvictedTags.namesToEvict(List.of(tags))
                    .forEach(name -> sent.add(sender.delayedWrites().evictTag(name)));
        }
        return senders.get(0).delayedWrites().awaitAll(sent);
    }

    /** One for each group that this instance has a cache in, or that its settings name. There is always one. */
    public List<Engine<?>> tagSenders() {
        return Stream.concat(groupsInSettings.get().stream(), groups.names().stream())
                .distinct()
                .<Engine<?>>map(this::tagSenderOf)
                .toList();
    }

    /** See {@link CorralSettings#namesOfEachGroup}. */
    public List<String> namesOfEachGroup() {
        return configured.namesOfEachGroup();
    }

    /**
     * It does not connect, because an annotated method's first call may be on a thread that must not wait for Redis.
     *
     * @param naming gives the text that the cache has for a key that an operator types
     */
    public <V> Engine<V> openForAnnotations(
            String name, Codec<V> codec, CacheProperties properties, UnaryOperator<String> naming) {
        Engine<V> engine = open(name, codec.getClass(), () -> codec, () -> properties);
        namings.put(name, naming);
        return engine;
    }

    /**
     * For a name that is past the limit on caches here. Other instances may hold its values, so evictions must still be sent. The result is for those alone.
     */
    public Engine<?> forEvictions(String name, CacheProperties properties) {
        Engine<?> known = standIns.get(name);
        if (known != null) {
            return known;
        }
        Groups.Group group = groups.named(configured.groupOf(name, properties));
        return standIns.computeIfAbsent(
                name, absent -> newEngine(name, codecs.forType(Object.class), properties, group, new Listener() {}));
    }

    /**
     * Starts to follow the changes of caches like this one, before any is opened. A transaction's load is cached only if
     * this instance has followed them since the transaction began.
     */
    public void joinGroupOf(String name, CacheProperties properties) {
        Membership membership =
                groups.named(configured.groupOf(name, properties)).membership();
        // A silent Redis must not hold up the application's start.
        CompletableFuture.runAsync(membership::join, scheduler::queue)
                .completeOnTimeout(null, 1, TimeUnit.SECONDS)
                .join();
    }

    /** See {@link CorralSettings#cache(String, String)}. */
    public CacheProperties configured(String name, String hostPrefix) {
        return configured.cache(name, hostPrefix);
    }

    /** What an operator's key may stand for. If the host's prefix names a tenant, the operator has to type that too. */
    List<String> textsOf(String cache, String typed) {
        try {
            return Stream.of(
                            namings.getOrDefault(cache, UnaryOperator.identity())
                                    .apply(typed),
                            typed)
                    .distinct()
                    .filter(text -> Key.isValidText(text) || !namings.containsKey(cache))
                    .toList();
        } catch (RuntimeException needsATenant) {
            return List.of(typed);
        }
    }

    public static boolean isValidName(String name) {
        return !name.isBlank() && name.length() <= 200;
    }

    public Optional<Engine<?>> find(String name) {
        return Optional.ofNullable(caches.get(name)).map(Named::engine);
    }

    public Collection<String> names() {
        return caches.keySet();
    }

    @Override
    public synchronized void start() {
        stopped = false;
        groups.start();
        if (!caches.isEmpty() || !tagSenders.isEmpty()) {
            timers.start();
        }
    }

    @Override
    public synchronized void stop() {
        if (!stopped) {
            stopped = true;
            timers.stop();
            groups.stop();
        }
    }

    @Override
    public boolean isRunning() {
        return !stopped;
    }

    /** Stops after the web server and message listeners have drained, and before connection pools in phase 0. */
    @Override
    public int getPhase() {
        return 100;
    }

    /** An application that fails to start is destroyed without being stopped. */
    @Override
    public void destroy() {
        stop();
    }

    private Engine<?> tagSenderOf(String groupName) {
        Engine<?> known = tagSenders.get(groupName);
        if (known != null) {
            return known;
        }
        Groups.Group group = groups.named(groupName);
        CacheProperties properties = CacheSettings.of(Map.of("key-prefix", groupName));
        synchronized (this) {
            if (!stopped) {
                timers.start();
            }
            return tagSenders.computeIfAbsent(
                    groupName,
                    absent -> newEngine("tags", codecs.forType(Object.class), properties, group, new Listener() {}));
        }
    }

    private static <V> Engine<V> connected(Engine<V> engine) {
        engine.connect();
        return engine;
    }

    private <V> Engine<V> open(
            String name, Type valueType, Supplier<Codec<V>> codec, Supplier<CacheProperties> properties) {
        return open(name, valueType, codec, properties, settings -> configured.groupOf(name, settings));
    }

    @SuppressWarnings("unchecked") // The value type has just been compared.
    private <V> Engine<V> open(
            String name,
            Type valueType,
            Supplier<Codec<V>> codec,
            Supplier<CacheProperties> properties,
            Function<CacheProperties, String> groupOf) {
        Named named = caches.get(name);
        if (named == null) {
            // Finding the listener or the address of Redis may make beans, so it is done before the lock is taken.
            checkRoomFor(name);
            CacheProperties settings = properties.get();
            named = make(
                    name,
                    valueType,
                    codec.get(),
                    settings,
                    groups.named(groupOf.apply(settings)),
                    listeners.apply(name, settings));
        }
        if (!named.valueType().equals(valueType)) {
            throw new IllegalArgumentException("Cache '%s' was made for %s, and cannot also be used for %s."
                    .formatted(name, named.valueType().getTypeName(), valueType.getTypeName()));
        }
        return (Engine<V>) named.engine();
    }

    private synchronized <V> Named make(
            String name,
            Type valueType,
            Codec<V> codec,
            CacheProperties properties,
            Groups.Group group,
            Listener listener) {
        Named named = caches.get(name);
        if (named != null) {
            return named;
        }
        String other = namesByPrefix.get(properties.keyPrefix());
        if (other != null) {
            throw new IllegalArgumentException(
                    "Caches '%s' and '%s' have the same key-prefix, and would share entries.".formatted(other, name));
        }
        Engine<V> engine = newEngine(name, codec, properties, group, listener);
        listener.opened(engine);
        if (!stopped) {
            timers.start();
        }
        named = new Named(engine, valueType);
        namesByPrefix.put(properties.keyPrefix(), name);
        caches.put(name, named);
        return named;
    }

    private <V> Engine<V> newEngine(
            String name, Codec<V> codec, CacheProperties properties, Groups.Group group, Listener listener) {
        return new Engine<>(
                name,
                properties,
                codec,
                new Engine.Surroundings(
                        new RedisStore(redis, group.log(), properties),
                        group.membership(),
                        memory,
                        scheduler,
                        configured.strategies(),
                        outages::isOutage,
                        connections,
                        listener));
    }

    private void checkRoomFor(String name) {
        if (!isValidName(name)) {
            throw new IllegalArgumentException("A cache's name has 1 to 200 characters.");
        }
        if (caches.size() >= MAX_CACHES) {
            throw new IllegalArgumentException("An application can have " + MAX_CACHES + " caches.");
        }
    }
}
