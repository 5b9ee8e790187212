package corral.cache.codec;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/**
 * What the bytecode of one class tells about its instances as keys.
 *
 * @param equalsOwner the class that has its equals, or null if it has only Object's
 * @param stored its fields that are not transient
 * @param compared the fields that its equals reads
 * @param ignoresFields whether its equals leaves a field out
 * @param equalsIsHidden whether its equals hands the whole object to other code, so that the compared fields are a guess
 * @param toStringIsPlain see {@link MethodScan#isPlain}
 * @param printsOnlyItsFields whether its toString certainly depends on nothing else
 * @param equalsMayPrintDifferently whether two equal instances may have different texts
 */
record KeyClass(
        @Nullable Class<?> equalsOwner,
        boolean hasToString,
        boolean isKotlinObject,
        boolean hidesState,
        List<Field> stored,
        List<Field> compared,
        boolean ignoresFields,
        boolean equalsIsHidden,
        boolean toStringIsPlain,
        boolean printsOnlyItsFields,
        boolean equalsMayPrintDifferently) {

    private static final Pattern MEMO =
            Pattern.compile("(cached)?_?hash(code)?|memoized\\w+", Pattern.CASE_INSENSITIVE);
    private static final ClassValue<KeyClass> ALL = Classes.cached(KeyClass::scan);

    static KeyClass of(Class<?> type) {
        return ALL.get(type);
    }

    /** Whether it looks like a field that is filled in on first use, such as a hash or a protobuf message's size. */
    static boolean isMemo(Field field) {
        return Modifier.isVolatile(field.getModifiers()) || isNamedAsMemo(field);
    }

    private static boolean isNamedAsMemo(Field field) {
        return field.getType().isPrimitive() && MEMO.matcher(field.getName()).matches();
    }

    private static KeyClass scan(Class<?> type) {
        Method equals = ClassUtils.getMethod(type, "equals", Object.class);
        Method toString = ClassUtils.getMethod(type, "toString");
        Class<?> owner = equals.getDeclaringClass();
        boolean hasToString = toString.getDeclaringClass() != Object.class;
        MethodScan compares = new MethodScan(type, equals);
        MethodScan prints = new MethodScan(type, toString);
        List<Field> open = Classes.fields(type).stream().filter(Classes::isOpen).toList();
        List<Field> compared = open.stream()
                .filter(field -> compares.fields.contains(field)
                        || (compares.mayUseAllFields && !Modifier.isTransient(field.getModifiers())))
                .toList();
        boolean ignoresFields = open.stream()
                .anyMatch(field -> !compared.contains(field)
                        && !Modifier.isTransient(field.getModifiers())
                        && !isNamedAsMemo(field));
        // An instance of a subclass may equal one of its superclass, and print its own name or have its own toString.
        boolean overridesToString = toString.getDeclaringClass() != owner
                && owner.isAssignableFrom(toString.getDeclaringClass())
                && !Modifier.isAbstract(owner.getModifiers());
        boolean subclassesDiffer = !compares.usesClass
                && (overridesToString || (prints.usesClass && !Modifier.isFinal(type.getModifiers())));
        // Pages and sorts go through streams, which the scan cannot follow, and print just what they compare.
        boolean isKnownToAgree = type.getPackageName().equals("org.springframework.data.domain");
        return new KeyClass(
                owner == Object.class ? null : owner,
                hasToString,
                Classes.kotlinObject(type) != null,
                Classes.hidesState(type),
                open.stream()
                        .filter(field -> !Modifier.isTransient(field.getModifiers()))
                        .toList(),
                compared,
                ignoresFields,
                compares.mayUseAllFields,
                !hasToString || prints.isPlain,
                isKnownToAgree || (prints.isPlain && !prints.looksElsewhere),
                !isKnownToAgree && (!compares.isPlain || !compared.containsAll(prints.fields) || subclassesDiffer));
    }
}
