package corral.cache.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.codec.Base16;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.springframework.core.io.ClassPathResource;

/** The Lua scripts. Each is safe to run twice, and returns a list. */
enum Script {
    READ("server", "key", "read"),
    WRITE("server", "key", "write"),
    CHANGE("server", "key", "log", "change"),
    TOUCH("server", "key", "touch"),
    DOWNLOAD("download"),
    UPLOAD("upload"),
    REPLACE_LEASE("replace-lease"),
    CHANGE_ALL("server", "log", "tags", "change-all"),
    APPEND("server", "log", "append"),
    MARKS("marks"),
    RENEW("server", "log", "tags", "renew"),
    LEAVE("leave"),
    RECLAIM("reclaim");

    final String text;
    final String digest;

    Script(String... files) {
        StringBuilder joined = new StringBuilder();
        for (String file : files) {
            try {
                joined.append(
                        new ClassPathResource("scripts/" + file + ".lua", Script.class).getContentAsString(UTF_8));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        text = joined.toString();
        digest = Base16.digest(text.getBytes(UTF_8));
    }
}
