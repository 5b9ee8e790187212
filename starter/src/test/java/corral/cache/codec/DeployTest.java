package corral.cache.codec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import corral.cache.Codec;
import java.io.Serializable;
import java.util.List;
import java.util.Vector;
import net.bytebuddy.ByteBuddy;
import net.bytebuddy.dynamic.loading.ClassLoadingStrategy;
import net.bytebuddy.dynamic.scaffold.TypeValidation;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.core.ParameterizedTypeReference;

/** A7: an entry that was written for another version of a class reads as a miss. */
@SuppressWarnings({"UnusedVariable", "JdkObsolete"})
class DeployTest {

    static class Old implements Serializable {
        private static final long serialVersionUID = 1;
        int count;
        List<String> tags;
    }

    static class Same implements Serializable {
        private static final long serialVersionUID = 1;
        List<String> tags;
        int count;

        void newMethod() {}
    }

    static class Added implements Serializable {
        private static final long serialVersionUID = 1;
        int count;
        List<String> tags;
        String note;
    }

    static class Removed implements Serializable {
        private static final long serialVersionUID = 1;
        int count;
    }

    static class Renamed implements Serializable {
        private static final long serialVersionUID = 1;
        int total;
        List<String> tags;
    }

    static class Retyped implements Serializable {
        private static final long serialVersionUID = 1;
        int count;
        List<Long> tags;
    }

    static class NewVersion implements Serializable {
        private static final long serialVersionUID = 2;
        int count;
        List<String> tags;
    }

    enum OldOrder {
        A,
        B
    }

    enum NewOrder {
        B,
        A
    }

    @ParameterizedTest
    @ValueSource(classes = {Added.class, Removed.class, Renamed.class, Retyped.class, NewVersion.class})
    void aChangedClassIsAMiss(Class<?> changed) {
        assertMiss(new Old(), deployed(Old.class, changed));
    }

    @Test
    void reorderedConstantsAreAMiss() {
        assertMiss(OldOrder.A, deployed(OldOrder.class, NewOrder.class));
    }

    @Test
    void aClassWithTheSameFieldsIsRead() {
        Object copy = deployed(Old.class, Same.class).decode(Trips.HERE.encode(new Old()));
        assertThat(copy.getClass()).hasDeclaredMethods("newMethod");
    }

    @Test
    void anEntryForAnotherDeclaredTypeIsAMiss() {
        ObjectCodecs codecs = new ObjectCodecs(getClass().getClassLoader(), List.of());
        Codec<List<?>> strings = codecs.forType(new ParameterizedTypeReference<List<String>>() {}.getType());
        Codec<List<?>> longs = codecs.forType(new ParameterizedTypeReference<List<Long>>() {}.getType());
        byte[] bytes = strings.encode(List.of("a"));
        assertThat(strings.decode(bytes)).isEqualTo(List.of("a"));
        assertThatThrownBy(() -> longs.decode(bytes)).hasMessageContaining("another type");
    }

    private static void assertMiss(Object value, Codec<Object> deployed) {
        for (Object holder : List.of(value, new Vector<>(List.of(value)))) {
            byte[] bytes = Trips.HERE.encode(holder);
            assertThatThrownBy(() -> deployed.decode(bytes)).hasMessageContaining("has changed");
        }
    }

    /** The codec of an instance on which the old class's name stands for the new class's code. */
    private static Codec<Object> deployed(Class<?> old, Class<?> changed) {
        ClassLoader loader = new ByteBuddy()
                .with(TypeValidation.DISABLED)
                .redefine(changed)
                .name(old.getName())
                .topLevelType()
                .make()
                .load(DeployTest.class.getClassLoader(), ClassLoadingStrategy.Default.CHILD_FIRST)
                .getLoaded()
                .getClassLoader();
        return new ObjectCodecs(loader, List.of("corral")).forType(Object.class);
    }
}
