package corral.cache;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import java.io.IOException;
import java.io.OutputStream;

/** Cached text, held as the bytes to send so that a hit serializes nothing. */
public final class Value {

    private final byte[] bytes;
    private final String digest;

    public Value(String text) {
        this.bytes = text.getBytes(UTF_8);
        this.digest = Hashing.murmur3_128().hashBytes(bytes).toString();
    }

    public String text() {
        return new String(bytes, UTF_8);
    }

    /** Identifies the content: a checksum for the store, and an entity tag for HTTP. */
    public String digest() {
        return digest;
    }

    public int size() {
        return bytes.length;
    }

    public void writeTo(OutputStream out) throws IOException {
        out.write(bytes);
    }
}
