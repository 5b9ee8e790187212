package corral.cache.codec;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.esotericsoftware.kryo.Kryo;
import com.esotericsoftware.kryo.Registration;
import com.esotericsoftware.kryo.Serializer;
import com.esotericsoftware.kryo.io.Input;
import com.esotericsoftware.kryo.io.Output;
import com.esotericsoftware.kryo.serializers.DefaultSerializers;
import java.io.Serializable;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.sql.Timestamp;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/** Chooses how each class is written. The serializers have no state, so all Kryos share them. */
final class Serializers {

    /** Kryo's own serializers copy these exactly. Those for other classes of the JDK drop a comparator or the like. */
    private static final Pattern EXACT_IN_KRYO = Pattern.compile("""
            java\\.sql\\.(Date|Time)
            | java\\.time\\.(Instant|Duration|Period|Year|YearMonth|MonthDay|(Local|Offset)(Date|Time|DateTime))
            | java\\.util\\.(ArrayList|Collections\\$Empty(List|Set|Map)|Currency|Date|(Regular|Jumbo)EnumSet|Optional(Int|Long|Double))
            """, Pattern.COMMENTS);

    private static final Map<Class<?>, Serializer<?>> NOT_DEFAULT_IN_KRYO = Map.of(
            UUID.class, new DefaultSerializers.UUIDSerializer(),
            URI.class, new DefaultSerializers.URISerializer(),
            Timestamp.class, new DefaultSerializers.TimestampSerializer());

    final AllowList allowList;
    private final Kryo stock = new Kryo();
    private final Registration javaSerialization;
    private final Map<Class<?>, Registration> chosen = new ConcurrentHashMap<>();

    Serializers(AllowList allowList) {
        this.allowList = allowList;
        // Its stream names the class, which for a proxy or a lambda has no name that another instance knows.
        this.javaSerialization = new Registration(Serializable.class, new JavaSerialization(allowList, true), -1);
        chosen.put(Serializable.class, javaSerialization);
        stock.setOptimizedGenerics(false);
    }

    Registration of(Class<?> type) {
        Registration known = chosen.get(type);
        if (known == null) {
            // An enum constant with a body has a class of its own.
            Class<?> parent = type.getSuperclass();
            known = parent != null && parent.isEnum() ? of(parent) : register(type);
            chosen.put(type, known);
        }
        return known;
    }

    private Registration register(Class<?> type) {
        allowList.learn(type);
        Serializer<?> serializer = fromKryo(type);
        serializer = serializer != null ? serializer : Containers.serializer(type);
        if (serializer == null && JavaSerialization.isNeededBy(type)) {
            return javaSerialization;
        }
        return new Registration(type, serializer != null ? serializer : new FieldsSerializer(type, this), -1);
    }

    @SuppressWarnings("unchecked") // Kryo's signatures are raw.
    private synchronized @Nullable Serializer<?> fromKryo(Class<?> type) {
        if (type == String.class) {
            return new Latin1First();
        } else if (ClassUtils.isPrimitiveOrWrapper(type)) {
            return stock.getSerializer(type);
        } else if (type.isEnum()) {
            return new DefaultSerializers.EnumSerializer(type.asSubclass(Enum.class));
        } else if (type.isArray() || type == BigDecimal.class || type == BigInteger.class) {
            return checkingLength(stock.getDefaultSerializer(type));
        }
        return EXACT_IN_KRYO.matcher(type.getName()).matches()
                ? stock.getDefaultSerializer(type)
                : NOT_DEFAULT_IN_KRYO.get(type);
    }

    /** Copies Latin-1 text in one go, where Kryo would read it char by char. */
    private static final class Latin1First extends Serializer<String> {

        @Override
        public void write(Kryo kryo, Output output, String text) {
            byte[] bytes = text.getBytes(ISO_8859_1);
            if (new String(bytes, ISO_8859_1).equals(text)) {
                output.writeVarInt(bytes.length + 1, true);
                output.writeBytes(bytes);
            } else {
                output.writeVarInt(0, true);
                output.writeString(text);
            }
        }

        @Override
        public String read(Kryo kryo, Input input, Class<? extends String> type) {
            int length = input.readVarInt(true) - 1;
            if (length == -1) {
                return input.readString();
            }
            String text = new String(input.getBuffer(), input.position(), length, ISO_8859_1);
            input.skip(length);
            return text;
        }
    }

    /** For a serializer whose bytes begin with a length, for which it would make room without looking at it. */
    private static <T> Serializer<T> checkingLength(Serializer<T> serializer) {
        return new Serializer<>() {
            @Override
            public void write(Kryo kryo, Output output, T value) {
                serializer.write(kryo, output, value);
            }

            @Override
            public T read(Kryo kryo, Input input, Class<? extends T> type) {
                int start = input.position();
                ((BoundedInput) input).claim(input.readVarInt(true));
                input.setPosition(start);
                return serializer.read(kryo, input, type);
            }
        };
    }
}
