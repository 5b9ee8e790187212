package corral.cache.simulation;

import corral.cache.Scheduler;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;

/** One process's view of the world. Its clock starts anywhere. */
record SimulatedScheduler(World world, World.Jvm process, Duration skew, double threadShortage) implements Scheduler {

    @Override
    public long nanoTime() {
        return world.now().plus(skew).toNanos();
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
            world.await(cancelled::get, delay);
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
        world.await(future::isDone, timeout);
        return future.isDone();
    }
}
