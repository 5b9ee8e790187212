package corral.cache.simulation;

import corral.cache.Scheduler;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;

/** One process's view of the world. Its clock starts anywhere, and runs a little fast or slow. */
record SimulatedScheduler(World world, World.Jvm process, Duration skew, double rate, double threadShortage)
        implements Scheduler {

    /** The most that a clock gains or loses, as a share. Real ones are a hundred times better. */
    static final double DRIFT = 0.02;

    static SimulatedScheduler drawn(World world, World.Jvm process, double threadShortage) {
        Duration skew = world.upTo(Duration.ofHours(2)).minusHours(1);
        double rate = 1 + DRIFT * (2 * world.random.nextDouble() - 1);
        return new SimulatedScheduler(world, process, skew, rate, threadShortage);
    }

    @Override
    public long nanoTime() {
        return (long) (world.now().toNanos() * rate) + skew.toNanos();
    }

    @Override
    public double random() {
        return world.random.nextDouble();
    }

    @Override
    public boolean tryRun(Runnable task) {
        boolean threadFree = !world.chance(threadShortage);
        if (threadFree) {
            world.spawn(process, task);
        }
        return threadFree;
    }

    @Override
    public void queue(Runnable task) {
        world.spawn(process, task);
    }

    @Override
    public Timer after(Duration delay, Runnable task) {
        AtomicBoolean cancelled = new AtomicBoolean();
        world.spawn(process, () -> {
            world.await(cancelled::get, inTrueTime(delay));
            if (!cancelled.get()) {
                task.run();
            }
        });
        return () -> cancelled.set(true);
    }

    @Override
    public Timer every(Duration pause, Runnable task) {
        AtomicBoolean cancelled = new AtomicBoolean();
        world.spawn(process, () -> {
            for (world.sleep(pause); !cancelled.get(); world.sleep(pause)) {
                task.run();
            }
        });
        return () -> cancelled.set(true);
    }

    @Override
    public boolean await(Future<?> future, Duration timeout) {
        world.await(future::isDone, inTrueTime(timeout));
        return future.isDone();
    }

    @Override
    public <T> T join(CompletableFuture<T> future) {
        if (!future.isDone()) {
            world.await(future::isDone, Duration.ofHours(1));
        }
        return future.join();
    }

    private Duration inTrueTime(Duration local) {
        return Duration.ofNanos(1000 * (1 + (long) (local.toNanos() / rate / 1000)));
    }
}
