package corral.cache.internal;

import java.util.ArrayDeque;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * The heap that all near caches share, and the rule for what goes when it is full.
 *
 * <p>Keys stand in a queue. To make room, the key at the front is dropped. But if it has been read since it last stood
 * there, it goes to the back instead. So an idle cache loses its keys to a busy one, and a scan of new keys leaves the hot
 * ones alone. This is the CLOCK algorithm. Caffeine cannot take its place, because it has no limit for several caches together.
 *
 * <p>Each cache has its own part of the queue, so that one which is at its own limit drops only its own keys. This
 * object's monitor guards all the parts, and every change to a {@link NearCache}. A hit does not take it.
 */
public final class Memory {

    /** What stands in the queue. */
    abstract static class Item {

        /** So that a key which was hot long ago does not stay for long. */
        private static final int MOST_READS = 3;

        /** Two readers may count as one, which does no harm. */
        private byte reads;

        private long place;
        private long bytes;

        final void noteRead() {
            if (reads < MOST_READS) {
                reads++;
            }
        }

        /** A key that is being loaded is spared, as one is that has been read. */
        abstract boolean isBeingLoaded();

        abstract void drop();
    }

    /** One cache's keys. */
    final class Share {

        final long limit;

        private ArrayDeque<Item> queue = new ArrayDeque<>(0);
        private long bytes;

        private Share(long limit) {
            this.limit = limit;
        }

        long bytes() {
            synchronized (Memory.this) {
                return bytes;
            }
        }

        void add(Item item) {
            item.place = ++places;
            queue.add(item);
            if (queue.size() == 1) {
                noteFront();
            }
        }

        /** Records what the item takes now, and makes room for that. If it can never fit, only it is dropped. */
        void resize(Item item, long size) {
            if (size > limit) {
                drop(item);
                return;
            }
            count(size - item.bytes);
            item.bytes = size;
            for (int spared = 0; bytes > limit || used > Memory.this.limit; ) {
                Share share = bytes > limit ? this : byFront.firstEntry().getValue();
                spared = share.dropOrSpareFront(spared < MOST_SPARED) ? 0 : spared + 1;
            }
        }

        /** Forgets the items without telling them. */
        void clear() {
            if (!queue.isEmpty()) {
                byFront.remove(queue.element().place);
            }
            count(-bytes);
            queue = new ArrayDeque<>(0);
        }

        /** Gives back the room that a longer queue took. */
        void trim() {
            queue = new ArrayDeque<>(queue);
        }

        /** Drops an item from anywhere in the queue. The search starts at the back, where a new item is. */
        private void drop(Item item) {
            byFront.remove(queue.element().place);
            queue.removeLastOccurrence(item);
            noteFront();
            count(-item.bytes);
            item.drop();
        }

        /** Returns whether it was dropped. */
        private boolean dropOrSpareFront(boolean maySpare) {
            Item front = queue.remove();
            byFront.remove(front.place);
            noteFront();
            if (maySpare && (front.reads > 0 || front.isBeingLoaded())) {
                front.reads = (byte) Math.max(0, front.reads - 1);
                add(front);
                return false;
            }
            count(-front.bytes);
            front.drop();
            return true;
        }

        private void noteFront() {
            if (!queue.isEmpty()) {
                byFront.put(queue.element().place, this);
            }
        }

        private void count(long change) {
            bytes += change;
            used += change;
        }
    }

    /** If every key is hot, one goes all the same, so that no caller has to go round the whole queue. */
    private static final int MOST_SPARED = 1000;

    private final long limit;

    /** Each share that has any key, by the place in the queue of its first. */
    private final NavigableMap<Long, Share> byFront = new TreeMap<>();

    private long places;
    private long used;

    public Memory(long limit) {
        this.limit = limit;
    }

    Share share(long most) {
        return new Share(Math.min(most, limit));
    }
}
