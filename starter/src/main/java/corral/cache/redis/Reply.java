package corral.cache.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;

/** The list that a script returned. Its methods throw if an item is of another kind than is asked for. */
record Reply(List<?> items) {

    long number(int index) {
        // A server with a newer Lua sends some whole numbers as floating point, or as the text of one.
        return items.get(index) instanceof Number number ? number.longValue() : (long) Double.parseDouble(text(index));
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

    List<Reply> lists() {
        return items.stream().map(item -> new Reply((List<?>) item)).toList();
    }
}
