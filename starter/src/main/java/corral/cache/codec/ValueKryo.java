package corral.cache.codec;

import com.esotericsoftware.kryo.Kryo;
import com.esotericsoftware.kryo.Registration;
import com.esotericsoftware.kryo.io.Input;
import com.esotericsoftware.kryo.io.Output;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A Kryo that reads only allowed classes, and only if they have not changed since they were written. A class is written
 * as its fingerprint and name the first time that it occurs in a value, and as a small number after that.
 */
@SuppressWarnings("rawtypes") // Kryo's signatures have them.
final class ValueKryo extends Kryo {

    static final int MAX_DEPTH = 1000;

    private static final int NEW_CLASS = 1;
    private static final int FIRST_CLASS = 2;

    final References references = new References();
    private final Serializers serializers;
    private final Map<Long, Registration> byFingerprint = new HashMap<>();
    private final List<Registration> classes = new ArrayList<>();

    ValueKryo(Serializers serializers) {
        this.serializers = serializers;
        setReferenceResolver(references);
        setOptimizedGenerics(false);
        setAutoReset(false);
        setMaxDepth(MAX_DEPTH);
    }

    @Override
    public Registration getRegistration(Class type) {
        return serializers.of(type);
    }

    @Override
    public @Nullable Registration writeClass(Output output, @Nullable Class type) {
        Registration known = type == null ? null : serializers.of(type);
        if (known == null) {
            output.writeVarInt(NULL, true);
        } else if (classes.contains(known)) {
            output.writeVarInt(FIRST_CLASS + classes.indexOf(known), true);
        } else {
            classes.add(known);
            byte[] name = known.getType().getName().getBytes(StandardCharsets.UTF_8);
            output.writeVarInt(NEW_CLASS, true);
            output.writeLong(Classes.fingerprint(known.getType()));
            output.writeVarInt(name.length, true);
            output.writeBytes(name);
        }
        return known;
    }

    @Override
    public @Nullable Registration readClass(Input input) {
        int tag = input.readVarInt(true);
        if (tag != NEW_CLASS) {
            return tag == NULL ? null : classes.get(tag - FIRST_CLASS);
        }
        long fingerprint = input.readLong();
        int nameLength = ((BoundedInput) input).claim(input.readVarInt(true));
        Registration known = byFingerprint.get(fingerprint);
        if (known != null) {
            input.skip(nameLength);
        } else {
            String name = new String(input.readBytes(nameLength), StandardCharsets.UTF_8);
            known = serializers.of(serializers.allowList.load(name, fingerprint));
            byFingerprint.put(fingerprint, known);
        }
        classes.add(known);
        return known;
    }

    @Override
    public void reset() {
        super.reset();
        classes.clear();
    }
}
