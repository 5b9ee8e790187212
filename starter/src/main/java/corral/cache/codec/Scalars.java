package corral.cache.codec;

import com.esotericsoftware.kryo.Serializer;
import com.esotericsoftware.kryo.io.Input;
import com.esotericsoftware.kryo.io.Output;
import com.esotericsoftware.kryo.serializers.DefaultArraySerializers;
import com.esotericsoftware.kryo.serializers.DefaultSerializers;
import com.esotericsoftware.kryo.serializers.OptionalSerializers;
import com.esotericsoftware.kryo.serializers.TimeSerializers;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.sql.Time;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.Period;
import java.time.YearMonth;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.Currency;
import java.util.Date;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Serializers for the JDK's common values that hold no other object. Rarer ones go by Java serialization. */
final class Scalars {

    private static final Map<Class<?>, Serializer<?>> SERIALIZERS = new HashMap<>();

    static {
        SERIALIZERS.put(Boolean.class, new DefaultSerializers.BooleanSerializer());
        SERIALIZERS.put(Byte.class, new DefaultSerializers.ByteSerializer());
        SERIALIZERS.put(Character.class, new DefaultSerializers.CharSerializer());
        SERIALIZERS.put(Short.class, new DefaultSerializers.ShortSerializer());
        SERIALIZERS.put(Integer.class, new DefaultSerializers.IntSerializer());
        SERIALIZERS.put(Long.class, new DefaultSerializers.LongSerializer());
        SERIALIZERS.put(Float.class, new DefaultSerializers.FloatSerializer());
        SERIALIZERS.put(Double.class, new DefaultSerializers.DoubleSerializer());
        SERIALIZERS.put(BigInteger.class, new DefaultSerializers.BigIntegerSerializer());
        SERIALIZERS.put(BigDecimal.class, new DefaultSerializers.BigDecimalSerializer());
        SERIALIZERS.put(UUID.class, new DefaultSerializers.UUIDSerializer());
        SERIALIZERS.put(Currency.class, new DefaultSerializers.CurrencySerializer());
        SERIALIZERS.put(URI.class, new DefaultSerializers.URISerializer());
        SERIALIZERS.put(Date.class, new DefaultSerializers.DateSerializer());
        SERIALIZERS.put(java.sql.Date.class, new DefaultSerializers.DateSerializer());
        SERIALIZERS.put(Time.class, new DefaultSerializers.DateSerializer());
        SERIALIZERS.put(Timestamp.class, new DefaultSerializers.TimestampSerializer());
        SERIALIZERS.put(Instant.class, new TimeSerializers.InstantSerializer());
        SERIALIZERS.put(Duration.class, new TimeSerializers.DurationSerializer());
        SERIALIZERS.put(Period.class, new TimeSerializers.PeriodSerializer());
        SERIALIZERS.put(LocalDate.class, new TimeSerializers.LocalDateSerializer());
        SERIALIZERS.put(LocalTime.class, new TimeSerializers.LocalTimeSerializer());
        SERIALIZERS.put(LocalDateTime.class, new TimeSerializers.LocalDateTimeSerializer());
        SERIALIZERS.put(OffsetDateTime.class, new TimeSerializers.OffsetDateTimeSerializer());
        SERIALIZERS.put(YearMonth.class, new TimeSerializers.YearMonthSerializer());
        SERIALIZERS.put(ZoneOffset.class, new TimeSerializers.ZoneOffsetSerializer());
        SERIALIZERS.put(OptionalInt.class, new OptionalSerializers.OptionalIntSerializer());
        SERIALIZERS.put(OptionalLong.class, new OptionalSerializers.OptionalLongSerializer());
        SERIALIZERS.put(OptionalDouble.class, new OptionalSerializers.OptionalDoubleSerializer());
        SERIALIZERS.put(byte[].class, new DefaultArraySerializers.ByteArraySerializer());
        SERIALIZERS.put(char[].class, new DefaultArraySerializers.CharArraySerializer());
        SERIALIZERS.put(short[].class, new DefaultArraySerializers.ShortArraySerializer());
        SERIALIZERS.put(int[].class, new DefaultArraySerializers.IntArraySerializer());
        SERIALIZERS.put(long[].class, new DefaultArraySerializers.LongArraySerializer());
        SERIALIZERS.put(float[].class, new DefaultArraySerializers.FloatArraySerializer());
        SERIALIZERS.put(double[].class, new DefaultArraySerializers.DoubleArraySerializer());
        SERIALIZERS.put(boolean[].class, of(Scalars::writeBooleans, Scalars::readBooleans));
        SERIALIZERS.put(String.class, of(Scalars::writeString, Scalars::readString));
        SERIALIZERS.put(Locale.class, of(Scalars::writeLocale, Scalars::readLocale));
        SERIALIZERS.put(ZonedDateTime.class, of(Scalars::writeZoned, Scalars::readZoned));
    }

    private Scalars() {}

    static @Nullable Serializer<?> serializer(Class<?> type, AllowList allowList) {
        if (type.isEnum()) {
            return new DefaultSerializers.EnumSerializer(type.asSubclass(Enum.class));
        }
        if (type == Class.class) {
            return Scalars.<Class<?>>of(
                    (output, value) -> {
                        allowList.require(value);
                        writeString(output, value.getName());
                    },
                    input -> allowList.load(readString(input)));
        }
        return SERIALIZERS.get(type);
    }

    private static void writeBooleans(Output output, boolean[] array) {
        output.writeVarInt(array.length, true);
        output.writeBooleans(array, 0, array.length);
    }

    /** Kryo's serializer for these makes the array without checking the length that the bytes claim. */
    private static boolean[] readBooleans(Input input) {
        return input.readBooleans(input.readVarInt(true));
    }

    /** Latin-1 is copied in one go, where Kryo would read it char by char. */
    private static void writeString(Output output, String text) {
        for (int i = 0; i < text.length(); i++) {
            if (text.charAt(i) > 0xFF) {
                output.writeVarInt(0, true);
                output.writeVarInt(text.length(), true);
                output.writeChars(text.toCharArray(), 0, text.length());
                return;
            }
        }
        output.writeVarInt(text.length() + 1, true);
        output.writeBytes(text.getBytes(StandardCharsets.ISO_8859_1));
    }

    private static String readString(Input input) {
        int length = input.readVarInt(true) - 1;
        if (length == -1) {
            return new String(input.readChars(input.readVarInt(true)));
        }
        String text = new String(input.getBuffer(), input.position(), length, StandardCharsets.ISO_8859_1);
        input.setPosition(input.position() + length);
        return text;
    }

    /** A language tag has the script and extensions, but cannot hold an ill-formed locale. */
    private static void writeLocale(Output output, Locale locale) {
        boolean wellFormed = Locale.forLanguageTag(locale.toLanguageTag()).equals(locale);
        output.writeBoolean(wellFormed);
        if (wellFormed) {
            writeString(output, locale.toLanguageTag());
        } else {
            writeString(output, locale.getLanguage());
            writeString(output, locale.getCountry());
            writeString(output, locale.getVariant());
        }
    }

    private static Locale readLocale(Input input) {
        return input.readBoolean()
                ? Locale.forLanguageTag(readString(input))
                : new Locale(readString(input), readString(input), readString(input));
    }

    /** By its instant, because a local time occurs twice when the clocks go back. */
    private static void writeZoned(Output output, ZonedDateTime time) {
        output.writeVarLong(time.toEpochSecond(), false);
        output.writeVarInt(time.getNano(), true);
        writeString(output, time.getZone().getId());
    }

    private static ZonedDateTime readZoned(Input input) {
        return Instant.ofEpochSecond(input.readVarLong(false), input.readVarInt(true))
                .atZone(ZoneId.of(readString(input)));
    }

    private static <T> Serializer<T> of(BiConsumer<Output, T> writer, Function<Input, T> reader) {
        return new ValueSerializer<>() {
            @Override
            void writeValue(ValueKryo kryo, Output output, T value) {
                writer.accept(output, value);
            }

            @Override
            T readValue(ValueKryo kryo, Input input) {
                return reader.apply(input);
            }
        };
    }
}
