package corral.cache.codec;

import com.esotericsoftware.kryo.Registration;
import com.esotericsoftware.kryo.Serializer;
import java.io.Externalizable;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/** Decides how each class is written, and refuses those that cannot be. */
final class Forms {

    /** How one class is written. It has no state, so all Kryos share it. */
    static final class Form extends Registration {

        final long fingerprint;

        /** Whether an object that occurs twice is written once. For a small scalar that would cost more. */
        final boolean tracked;

        Form(Class<?> type, Serializer<?> serializer) {
            super(type, serializer, -1);
            this.fingerprint = Classes.fingerprint(type);
            this.tracked = type == String.class || !Classes.isScalar(type) || serializer instanceof JavaSerialization;
        }
    }

    private static final Set<String> STREAM_HOOKS = Set.of("writeObject", "readObject");

    private static final ClassValue<@Nullable Method> WRITE_REPLACE = new ClassValue<>() {
        @Override
        protected @Nullable Method computeValue(Class<?> type) {
            return Classes.hook(type, "writeReplace");
        }
    };

    final AllowList allowList;
    private final Map<Class<?>, Form> forms = new ConcurrentHashMap<>();

    Forms(AllowList allowList) {
        this.allowList = allowList;
    }

    Form of(Class<?> type) {
        Form form = forms.get(type);
        if (form == null) {
            // An enum constant with a body has a class of its own.
            Class<?> parent = type.getSuperclass();
            form = parent != null && parent.isEnum() ? of(parent) : new Form(type, choose(type));
            forms.put(type, form);
        }
        return form;
    }

    static @Nullable Method writeReplace(Class<?> type) {
        return WRITE_REPLACE.get(type);
    }

    private Serializer<?> choose(Class<?> type) {
        if (type.isHidden() || Proxy.isProxyClass(type)) {
            throw new Refusal(
                    "%s is a lambda or a proxy, which is code and not data. Use a record, an enum or a named class.",
                    type.getName());
        }
        allowList.require(type);
        Serializer<?> known = Scalars.serializer(type, allowList);
        if (known == null) {
            known = Containers.serializer(type);
        }
        if (known != null) {
            return known;
        }
        if (Classes.isSerializable(type) && hasOwnSerialForm(type)) {
            return new JavaSerialization(type);
        }
        for (Field field : Classes.fields(type)) {
            if (!Classes.isOpen(field) && !Modifier.isTransient(field.getModifiers())) {
                throw cannotCopy(type);
            }
        }
        if (Classes.isJdk(type) && type != Object.class) {
            throw cannotCopy(type);
        }
        return type.isRecord() ? new RecordSerializer(type) : new BeanSerializer(type);
    }

    private static Refusal cannotCopy(Class<?> type) {
        return new Refusal(
                "%s is not Serializable, and its module hides its state. Make the field that holds it transient, or"
                        + " cache a record of the data that callers need.",
                type.getName());
    }

    private static boolean hasOwnSerialForm(Class<?> type) {
        if (type.isRecord()) {
            return false;
        }
        return Classes.isJdk(type)
                || Externalizable.class.isAssignableFrom(type)
                || ReflectionUtils.findField(type, "serialPersistentFields") != null
                || Classes.fields(type).stream()
                        .anyMatch(field -> !Classes.isOpen(field)
                                && (Classes.isSerializable(field.getDeclaringClass())
                                        || !Modifier.isTransient(field.getModifiers())))
                || Classes.hierarchy(type).stream()
                        .flatMap(level -> Arrays.stream(level.getDeclaredMethods()))
                        .anyMatch(method -> STREAM_HOOKS.contains(method.getName()));
    }
}
