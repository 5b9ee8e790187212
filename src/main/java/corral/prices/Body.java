package corral.prices;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import corral.cache.Codec;
import java.io.IOException;
import java.io.OutputStream;

/** A region's response, held as the bytes to send so that a hit serializes nothing. */
public final class Body {

    static final Codec<Body> CODEC = new Codec<>() {
        @Override
        public byte[] encode(Body body) {
            return body.json;
        }

        @Override
        public Body decode(byte[] bytes) {
            return new Body(bytes);
        }

        @Override
        public boolean isImmutable(Body body) {
            return true;
        }

        @Override
        public long weigh(Body body, byte[] encoded) {
            return encoded.length + TAG_AND_HEADERS;
        }
    };

    private static final long TAG_AND_HEADERS = 120;

    private final byte[] json;
    private final String tag;

    Body(byte[] json) {
        this.json = json;
        this.tag = Hashing.murmur3_128().hashBytes(json).toString();
    }

    /** The entity tag, without its quotes. */
    String tag() {
        return tag;
    }

    int size() {
        return json.length;
    }

    void writeTo(OutputStream out) throws IOException {
        out.write(json);
    }

    public String text() {
        return new String(json, UTF_8);
    }
}
