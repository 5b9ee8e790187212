package corral.cache.spring.annotation;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a method returned, and the places that may keep it. */
record Loaded(@Nullable Object value, List<Place> keptIn) {

    /** Tells the engine that the value is for its own caller alone, who already has it. */
    static final Loaded WITHHELD = new Loaded(new Object(), List.of());
}
