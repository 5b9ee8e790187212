package corral.cache.redis;

import corral.cache.internal.Batches;
import corral.cache.internal.DependencyState;
import io.lettuce.core.RedisCommandExecutionException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Runs one of a cache's scripts for many keys at once. Starting a script costs Redis more than one key in it does. So the
 * keys of a batch share a command, and so do those of callers who come while earlier commands are still unanswered. A lone
 * caller is never held back. On a sharded server each key needs a command of its own, and those are all sent at once.
 *
 * @param <R> a request about one key
 * @param <A> its answer
 */
final class ManyKeys<R, A> {

    /** A command for some keys. It may answer only the first few of them, so as to stay small. */
    record Command<A>(
            Script script, List<String> keys, List<Object> arguments, Function<Reply, List<@Nullable A>> reader) {

        List<@Nullable A> answersIn(Reply reply) {
            List<@Nullable A> answers = reader.apply(reply);
            if (answers.isEmpty()) {
                throw new IllegalArgumentException("It answers no key.");
            }
            return answers;
        }
    }

    private record Asked<R, A>(R request, CompletableFuture<@Nullable A> answer) {}

    /** A command takes no further entry once it has this much, so that it ends well within the timeout. */
    static final int MOST_BYTES = 256 << 10;

    /**
     * Commands leave about this far apart, so that is about how long a caller is held back. Where a round trip takes 100 µs,
     * one command is unanswered at a time. Where it takes 2 ms, nine may be.
     */
    private static final Duration SPACING = Duration.ofNanos(250_000);

    private final RedisConnection redis;
    private final Function<List<R>, Command<A>> commandFor;

    /** It is bounded by the threads that wait in {@link #run}. */
    private final Deque<Asked<R, A>> unsent = new ArrayDeque<>(0);

    private int unanswered;
    private long shortestRoundTrip = Long.MAX_VALUE;

    ManyKeys(RedisConnection redis, Function<List<R>, Command<A>> commandFor) {
        this.redis = redis;
        this.commandFor = commandFor;
    }

    /** Returns an answer for each request, which is null if Redis gave none. */
    List<@Nullable A> run(List<R> requests) {
        List<Asked<R, A>> mine = new ArrayList<>(requests.size());
        requests.forEach(request -> mine.add(new Asked<>(request, new CompletableFuture<>())));
        synchronized (this) {
            unsent.addAll(mine);
        }
        sendWhatFits();
        List<@Nullable A> answers = new ArrayList<>(mine.size());
        mine.forEach(asked -> answers.add(asked.answer().join()));
        return answers;
    }

    static <R> void runWithoutWaiting(
            RedisConnection redis, List<R> requests, Function<List<R>, Command<?>> commandFor) {
        int most = redis.isSharded() ? 1 : Batches.CHUNK;
        for (int from = 0; from < requests.size(); from += most) {
            Command<?> command = commandFor.apply(requests.subList(from, Math.min(requests.size(), from + most)));
            redis.runWithoutWaiting(
                    command.script(), command.keys(), command.arguments().toArray());
        }
    }

    private void sendWhatFits() {
        for (List<Asked<R, A>> some = take(); !some.isEmpty(); some = take()) {
            send(some);
        }
    }

    private synchronized List<Asked<R, A>> take() {
        boolean sharded = redis.isSharded();
        List<Asked<R, A>> some = new ArrayList<>();
        if (unanswered < Batches.CHUNK && (sharded || unanswered <= shortestRoundTrip / SPACING.toNanos())) {
            while (!unsent.isEmpty() && some.size() < (sharded ? 1 : Batches.CHUNK)) {
                some.add(unsent.remove());
            }
        }
        unanswered += some.isEmpty() ? 0 : 1;
        return some;
    }

    private void send(List<Asked<R, A>> some) {
        boolean wasSharded = redis.isSharded();
        long sentAt = System.nanoTime();
        var unused = CompletableFuture.completedFuture(
                        some.stream().map(Asked::request).toList())
                .thenApply(commandFor)
                .thenCompose(command -> redis.start(
                        command.script(),
                        command::answersIn,
                        command.keys(),
                        command.arguments().toArray()))
                .whenComplete((answers, failure) -> {
                    if (answers != null) {
                        answered(some, answers, sentAt);
                    } else if (wasSharded != redis.isSharded()) {
                        // That has shown the server to be sharded, so the keys are sent again.
                        answered(some, List.of(), sentAt);
                    } else {
                        failed(some, DependencyState.rootOf(failure) instanceof RedisCommandExecutionException);
                    }
                    sendWhatFits();
                });
    }

    private void answered(List<Asked<R, A>> sent, List<? extends @Nullable A> answers, long sentAt) {
        synchronized (this) {
            shortestRoundTrip = Math.min(shortestRoundTrip, System.nanoTime() - sentAt);
            unanswered--;
            for (int i = sent.size() - 1; i >= answers.size(); i--) {
                unsent.addFirst(sent.get(i));
            }
        }
        for (int i = 0; i < Math.min(sent.size(), answers.size()); i++) {
            sent.get(i).answer().complete(answers.get(i));
        }
    }

    /** After silence the unsent ones fail too, or their callers would wait out a second timeout. */
    private void failed(List<Asked<R, A>> sent, boolean wasRefused) {
        List<Asked<R, A>> failing = new ArrayList<>(sent);
        synchronized (this) {
            unanswered--;
            if (!wasRefused) {
                failing.addAll(unsent);
                unsent.clear();
            }
        }
        failing.forEach(asked -> asked.answer().complete(null));
    }
}
