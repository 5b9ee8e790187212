package corral.cache.internal;

import corral.cache.Result;
import corral.cache.UnavailableException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Takes a {@link Read} for each key of a batch through its steps, side by side. Their questions go to the store together,
 * and their claims become one load. Like a read, it neither waits nor runs the loader, but tells its caller to.
 *
 * <p>A wants keys 1 and 2, and B wants 2 and 1. Each may win one of them. Neither waits for the other until it has loaded
 * and published its own, so they cannot deadlock.
 */
final class BatchRead<I, V> {

    private static final class Item<I, V> {
        final I id;
        final Read<V> read;

        /** The read's last step, or null if it is to be asked for the next. */
        @Nullable
        Step<V> step;

        /** Of its wait, if that is its step. */
        Duration timeLeft = Duration.ZERO;

        Item(I id, Read<V> read) {
            this.id = id;
            this.read = read;
        }
    }

    final boolean refreshesInBackground;

    /** One draw decides for all keys whether to refresh early. */
    final double draw;

    /** Of the next load. */
    Admission admission = new Admission();

    private final EngineParts<V> parts;
    private final ActiveSettings settings;
    private final List<Item<I, V>> items = new ArrayList<>();
    private final List<Item<I, V>> claimed = new ArrayList<>();
    private final List<Claim<V>> claims = new ArrayList<>();
    private Duration lastWait = Duration.ZERO;
    private Listener.@Nullable Span waiting;

    BatchRead(EngineParts<V> parts, ActiveSettings settings, boolean refreshesInBackground, double draw) {
        this.parts = parts;
        this.settings = settings;
        this.refreshesInBackground = refreshesInBackground;
        this.draw = draw;
    }

    void add(I id, Read<V> read) {
        read.batch = this;
        items.add(new Item<>(id, read));
    }

    /** It may take round trips to the store. After a load, which is for {@link #idsToLoad}, comes {@link #finish}. */
    Step<V> next() {
        // If nothing has woken the batch, its last wait has run its full time.
        if (items.stream().noneMatch(this::isWoken)) {
            items.forEach(item -> item.timeLeft = item.timeLeft.minus(lastWait));
        }
        while (advance()) {
            // Each turn asks the store once.
        }
        if (!claims.isEmpty()) {
            return load();
        }
        List<CompletableFuture<?>> awaited = new ArrayList<>();
        Duration atMost = settings.properties().waitLimit();
        for (Item<I, V> item : items) {
            if (item.step instanceof Step.Wait<V> wait) {
                awaited.add(wait.until());
                atMost = Durations.min(atMost, item.timeLeft);
            }
        }
        if (awaited.isEmpty()) {
            return new Step.Done<>();
        }
        lastWait = atMost;
        waiting = waiting == null ? parts.listener().waiting() : waiting;
        return new Step.Wait<>(CompletableFuture.anyOf(awaited.toArray(CompletableFuture<?>[]::new)), atMost);
    }

    List<I> idsToLoad() {
        return claimed.stream().map(item -> item.id).toList();
    }

    /** What it loads next is for this batch alone. */
    void keepFromOthers() {
        claims.forEach(Claim::keepFromOthers);
    }

    /** Ends the claims with the loader's result. It throws if that has failed, unless every key has an older value. */
    void finish(Supplier<Map<I, ? extends @Nullable V>> loadResult) {
        CompletableFuture<Map<I, ? extends @Nullable V>> loaded = new CompletableFuture<>();
        Futures.complete(loaded, () -> checked(loadResult.get()));
        List<Item<I, V>> ending = List.copyOf(claimed);
        List<Claim<V>> ended = List.copyOf(claims);
        claimed.clear();
        claims.clear();
        admission = new Admission();
        List<CompletableFuture<@Nullable V>> values = new ArrayList<>();
        if (loaded.isCompletedExceptionally()) {
            Claims.releaseLeases(
                    ended,
                    Objects.requireNonNull(
                            loaded.handle((none, wrapped) -> wrapped.getCause()).join()));
        }
        Claims.end(ended, () -> {
            for (int i = 0; i < ending.size(); i++) {
                Item<I, V> item = ending.get(i);
                Claim<V> claim = ended.get(i);
                values.add(new CompletableFuture<>());
                Futures.complete(
                        values.get(i),
                        () -> claim.finish(
                                item.read.caller, () -> Futures.join(loaded).get(item.id)));
            }
        });
        for (int i = 0; i < ending.size(); i++) {
            CompletableFuture<@Nullable V> value = values.get(i);
            ending.get(i).step =
                    new Step.Serve<>(ending.get(i).read.afterLoad(ended.get(i), () -> Futures.join(value)));
        }
        for (Item<I, V> item : items) {
            // The time that the load took was not spent waiting. A read that still waits looks again.
            item.read.limit.restart();
            item.timeLeft = Duration.ZERO;
        }
    }

    /** Once it is done. */
    Map<I, Result<V>> results() {
        Map<I, Result<V>> results = new HashMap<>();
        for (Item<I, V> item : items) {
            results.put(
                    item.id, item.read.result.resultOf(((Step.Serve<V>) Objects.requireNonNull(item.step)).lookup()));
        }
        return results;
    }

    /** The keys that were served, and are to be refreshed in the background. */
    List<I> idsLeftToRefresh() {
        return items.stream()
                .filter(item -> item.read.refresh.isLeftToBatch)
                .map(item -> item.id)
                .toList();
    }

    /** Throws the refusal of a wait, unless every key that waits goes on in spite of it. */
    void refuseIfFinal(UnavailableException refusal) {
        items.stream()
                .filter(item -> item.step instanceof Step.Wait)
                .forEach(item -> item.read.limit.throwIfFinal(refusal));
    }

    /** The thread was interrupted while it waited. */
    void interrupt() {
        items.forEach(item -> item.read.limit.interrupt());
    }

    /** Gives up whatever it still holds, as it must when one key has failed the batch. */
    void close() {
        claims.forEach(claim -> claim.cancel(new Flight.LeaderLeft(), null));
        claims.clear();
        items.forEach(item -> item.read.leave());
        stopWaiting();
    }

    /** Moves on each read that can move, and returns whether any did. */
    private boolean advance() {
        List<Question<V>> questions = new ArrayList<>();
        boolean moved = false;
        for (Item<I, V> item : items) {
            if (item.step == null || isWoken(item)) {
                moved = true;
                item.step = item.read.next();
                if (item.step instanceof Step.Ask<V> ask) {
                    questions.add(ask.question());
                    item.step = null;
                } else if (item.step instanceof Step.Wait<V> wait) {
                    item.timeLeft = wait.atMost();
                } else if (item.step instanceof Step.Load<V> load) {
                    item.read.handOver();
                    claimed.add(item);
                    claims.add(load.claim());
                }
            }
        }
        parts.entries().ask(questions, settings);
        return moved;
    }

    private boolean isWoken(Item<I, V> item) {
        return item.step instanceof Step.Wait<V> wait
                && (wait.until().isDone()
                        || item.timeLeft.compareTo(Duration.ZERO) <= 0
                        || (admission.isGranted && item.read.isAtLimiter()));
    }

    private Step<V> load() {
        stopWaiting();
        for (Item<I, V> item : items) {
            // It waits for another instance. Nobody would lead its flight while the loader runs, and the loader may
            // need the key.
            if (item.step instanceof Step.Wait && item.read.isLeading()) {
                item.read.result.waited = true;
                item.read.leave();
                item.step = null;
            }
        }
        return new Step.Load<>(Claims.combine(claims));
    }

    /** A key that comes back in another form, such as another case, would be cached as absent although it is not. */
    private Map<I, ? extends @Nullable V> checked(Map<I, ? extends @Nullable V> loaded) {
        Set<I> asked = new HashSet<>(idsToLoad());
        for (I id : loaded.keySet()) {
            if (!asked.contains(id)) {
                throw new IllegalStateException(
                        ("The result of %s has a key that it was not asked for. Return each value under the very id that"
                                        + " was given, of the same class and in the same letter case.")
                                .formatted(claimed.get(0).read.caller.method()));
            }
        }
        return loaded;
    }

    private void stopWaiting() {
        if (waiting != null) {
            waiting.end(null);
            waiting = null;
        }
    }
}
