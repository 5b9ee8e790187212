package corral.cache.redis;

import corral.cache.internal.Batches;
import corral.cache.internal.StoreException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Runs a script for many keys in one round trip. On one server that is one command. On a sharded one it is a command for
 * each key, and all are sent before the first reply is waited for.
 */
record ManyKeys(RedisConnection redis) {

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

    /** Returns an answer for each request, which is null if Redis gave none. */
    <R, A> List<@Nullable A> run(List<R> requests, Function<List<R>, Command<A>> commandFor) {
        List<@Nullable A> answers = new ArrayList<>(requests.size());
        while (answers.size() < requests.size()) {
            List<R> left = requests.subList(answers.size(), Math.min(requests.size(), answers.size() + Batches.CHUNK));
            boolean sharded = redis.isSharded();
            try {
                answers.addAll(sharded && left.size() > 1 ? runEach(left, commandFor) : run(commandFor.apply(left)));
            } catch (StoreException away) {
                // If that has shown the server to be sharded, the keys are sent again.
                if (sharded == redis.isSharded()) {
                    answers.addAll(Collections.nCopies(requests.size() - answers.size(), null));
                }
            }
        }
        return answers;
    }

    <R> void runWithoutWaiting(List<R> requests, Function<List<R>, Command<?>> commandFor) {
        int most = redis.isSharded() ? 1 : Batches.CHUNK;
        for (int from = 0; from < requests.size(); from += most) {
            Command<?> command = commandFor.apply(requests.subList(from, Math.min(requests.size(), from + most)));
            redis.runWithoutWaiting(
                    command.script(), command.keys(), command.arguments().toArray());
        }
    }

    private <A> List<@Nullable A> run(Command<A> command) {
        return redis.run(
                command.script(),
                command::answersIn,
                command.keys(),
                command.arguments().toArray());
    }

    private <R, A> List<@Nullable A> runEach(List<R> requests, Function<List<R>, Command<A>> commandFor) {
        List<CompletableFuture<@Nullable A>> sent = new ArrayList<>();
        for (R request : requests) {
            Command<A> command = commandFor.apply(List.of(request));
            sent.add(redis.start(
                            command.script(),
                            command::answersIn,
                            command.keys(),
                            command.arguments().toArray())
                    .<@Nullable A>handle((answers, away) -> answers == null ? null : answers.get(0)));
        }
        List<@Nullable A> answers = new ArrayList<>();
        sent.forEach(answer -> answers.add(answer.join()));
        return answers;
    }
}
