package corral.cache.codec;

import com.esotericsoftware.kryo.Kryo;
import com.esotericsoftware.kryo.Registration;
import com.esotericsoftware.kryo.io.Input;
import com.esotericsoftware.kryo.io.Output;
import corral.cache.codec.Forms.Form;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/**
 * A Kryo that takes every class from {@link Forms}, and so never falls back on its own guesses. A class is written as
 * its fingerprint and name the first time that it occurs in a value, and as a small number after that.
 */
@SuppressWarnings("rawtypes") // Kryo's signatures have them.
final class ValueKryo extends Kryo {

    static final int MAX_DEPTH = 1000;

    private static final int NEW_CLASS = 1;
    private static final int FIRST_CLASS = 2;
    private static final byte[] NOTHING = {};

    final Forms forms;
    final References references = new References();
    final Budget budget = new Budget();

    private final Input input = new Input(NOTHING);
    private final Map<Long, Form> byFingerprint = new HashMap<>();
    private final List<Form> classes = new ArrayList<>();
    private final List<Runnable> whenWhole = new ArrayList<>();
    private @Nullable IdentityHashMap<Object, @Nullable Object> replacements;
    private boolean trial;

    ValueKryo(Forms forms) {
        this.forms = forms;
        setReferenceResolver(references);
        setAutoReset(false);
    }

    /** @param trial whether the bytes have just been written, and are read to see that they can be */
    Input open(byte[] bytes, boolean trial) {
        this.trial = trial;
        budget.start(bytes.length);
        input.setBuffer(bytes);
        input.setMaxArraySize(bytes.length);
        return input;
    }

    boolean isTrial() {
        return trial;
    }

    @Nullable
    Object readWhole(Input from) {
        Object value = readClassAndObject(from);
        whenWhole.forEach(Runnable::run);
        return value;
    }

    /** Runs the action once every object of the value has all its fields. */
    void whenWhole(Runnable action) {
        whenWhole.add(action);
    }

    @Override
    public void writeClassAndObject(Output output, @Nullable Object object) {
        super.writeClassAndObject(output, object == null ? null : replaced(object));
    }

    /** Honours writeReplace, which is also how a Hibernate proxy gives up its entity, or its id, without a query. */
    private @Nullable Object replaced(Object object) {
        Method writeReplace = Forms.writeReplace(object.getClass());
        if (writeReplace == null) {
            return object;
        }
        if (replacements == null) {
            replacements = new IdentityHashMap<>();
        }
        IdentityHashMap<Object, @Nullable Object> known = replacements;
        if (!known.containsKey(object)) {
            Object next = ReflectionUtils.invokeMethod(writeReplace, object);
            known.put(object, next == null || next.getClass() == object.getClass() ? next : replaced(next));
        }
        return known.get(object);
    }

    @Override
    public Registration getRegistration(Class type) {
        return forms.of(type);
    }

    @Override
    public @Nullable Registration writeClass(Output output, @Nullable Class type) {
        if (type == null) {
            output.writeVarInt(NULL, true);
            return null;
        }
        Form form = forms.of(type);
        int index = classes.indexOf(form);
        if (index >= 0) {
            output.writeVarInt(FIRST_CLASS + index, true);
        } else {
            classes.add(form);
            byte[] name = form.getType().getName().getBytes(StandardCharsets.UTF_8);
            output.writeVarInt(NEW_CLASS, true);
            output.writeLong(form.fingerprint);
            output.writeVarInt(name.length, true);
            output.writeBytes(name);
        }
        return next(form);
    }

    @Override
    public @Nullable Registration readClass(Input from) {
        int tag = from.readVarInt(true);
        if (tag == NULL) {
            return null;
        }
        return next(tag == NEW_CLASS ? readNewClass(from) : classes.get(tag - FIRST_CLASS));
    }

    private Form readNewClass(Input from) {
        long fingerprint = from.readLong();
        int nameLength = budget.claim(from.readVarInt(true));
        Form form = byFingerprint.get(fingerprint);
        if (form != null) {
            from.skip(nameLength);
        } else {
            form = forms.of(forms.allowList.load(new String(from.readBytes(nameLength), StandardCharsets.UTF_8)));
            if (form.fingerprint != fingerprint) {
                throw changed(form.getType());
            }
            byFingerprint.put(fingerprint, form);
        }
        classes.add(form);
        return form;
    }

    private Form next(Form form) {
        checkDepth(0);
        references.trackNext(form.tracked);
        return form;
    }

    void checkDepth(long further) {
        if (getDepth() + further > MAX_DEPTH) {
            throw new Refusal("It is nested more than %d deep. Cache a flatter copy of it.", MAX_DEPTH);
        }
    }

    static Refusal changed(Class<?> type) {
        return new Refusal("%s has changed since it was written, or two class loaders have it.", type.getName());
    }

    @Override
    public void reset() {
        super.reset();
        classes.clear();
        whenWhole.clear();
        replacements = null;
        input.setBuffer(NOTHING);
    }
}
