package corral.cache.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;

/** The list that a script returned. */
record Reply(List<?> items) {

    long number(int index) {
        return (Long) items.get(index);
    }

    byte[] bytes(int index) {
        return (byte[]) items.get(index);
    }

    String text(int index) {
        return new String(bytes(index), UTF_8);
    }

    Reply list(int index) {
        return new Reply((List<?>) items.get(index));
    }
}
