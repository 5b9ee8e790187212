package corral.cache.codec;

import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Collection;
import java.util.HashSet;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.Handle;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.Opcodes;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.asm.Type;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Reads from a class's bytecode which of its fields its {@code equals} or {@code toString} uses. It follows calls to the
 * class's own methods, such as getters. Whatever it cannot follow counts as using every field.
 */
final class MethodScan extends MethodVisitor {

    /** What the methods that IDEs, Lombok and Kotlin generate call. They compare or print a field as it is. */
    private static final Pattern PLAIN_CALLS = Pattern.compile("""
            equals? | (deep|nullSafe|is)Equals | areEqual | \\w+To(Long|Int)Bits | checkNotNull\\w*
            | get(Class|SimpleName|HibernateLazyInitializer|PersistentClass)
            | (deepT|t)oString | valueOf | append | add | format(ted)? | makeConcatWithConstants""", Pattern.COMMENTS);

    /** The fields that it certainly uses. */
    final Set<Field> fields = new HashSet<>();

    /** False if it does more with a field than compare or print it, as {@code equalsIgnoreCase} does. */
    boolean isPlain = true;

    /** Whether it reads a static field or calls another class of the host's, which may know the tenant of its thread. */
    boolean looksElsewhere;

    /** Whether it hands the whole object to other code. */
    boolean mayUseAllFields;

    /** Whether it looks at the object's class. */
    boolean usesClass;

    private final Class<?> type;
    private final Set<Method> followed = new HashSet<>();

    MethodScan(Class<?> type, Method method) {
        super(SpringAsmInfo.ASM_VERSION);
        this.type = type;
        follow(method);
    }

    private void follow(@Nullable Method method) {
        Class<?> owner = method == null ? Object.class : method.getDeclaringClass();
        if (method == null || Classes.isJdk(owner)) {
            giveUp();
        } else if (owner.isRecord()
                && Modifier.isFinal(method.getModifiers())
                && ReflectionUtils.isObjectMethod(method)) {
            // The compiler wrote it.
            fields.addAll(Classes.fields(owner));
        } else if (followed.add(method)) {
            String signature = method.getName() + Type.getMethodDescriptor(method);
            try (InputStream bytes = owner.getResourceAsStream(ClassUtils.getClassFileName(owner))) {
                new ClassReader(bytes)
                        .accept(
                                new ClassVisitor(api) {
                                    @Override
                                    public @Nullable MethodVisitor visitMethod(
                                            int access,
                                            String name,
                                            String descriptor,
                                            String generics,
                                            String[] exceptions) {
                                        return signature.equals(name + descriptor) ? MethodScan.this : null;
                                    }
                                },
                                ClassReader.SKIP_DEBUG);
            } catch (IOException | RuntimeException noBytecode) {
                giveUp();
            }
        }
    }

    private void giveUp() {
        isPlain = false;
        mayUseAllFields = true;
    }

    @Override
    public void visitFieldInsn(int opcode, String owner, String name, String descriptor) {
        Class<?> own = ownClass(owner);
        Field field = own == null ? null : ReflectionUtils.findField(own, name);
        if (field != null && opcode == Opcodes.GETFIELD) {
            fields.add(field);
        }
        looksElsewhere |= opcode == Opcodes.GETSTATIC;
        isPlain &= opcode == Opcodes.GETSTATIC || (opcode == Opcodes.GETFIELD && field != null);
    }

    @Override
    public void visitMethodInsn(int opcode, String owner, String name, String descriptor, boolean isInterface) {
        Class<?> own = ownClass(owner);
        usesClass |= name.equals("getClass");
        looksElsewhere |= own == null && !owner.startsWith("java/");
        if (owner.matches("java/lang/(Double|Float|Long|Integer|Boolean)|java/util/StringJoiner")
                && name.matches("compare|<init>")) {
            return;
        }
        if (own != null
                && !name.equals("getClass")
                && !(Classes.isJdk(own)
                        && opcode != Opcodes.INVOKESPECIAL
                        && PLAIN_CALLS.matcher(name).matches())) {
            Class<?> from = opcode == Opcodes.INVOKESPECIAL ? own : type;
            follow(Stream.of(ReflectionUtils.getAllDeclaredMethods(from))
                    .filter(method -> method.getName().equals(name)
                            && Type.getMethodDescriptor(method).equals(descriptor))
                    .findFirst()
                    .orElse(null));
        } else if (!PLAIN_CALLS.matcher(name).matches() && !(name.equals("<init>") && descriptor.equals("()V"))) {
            isPlain = false;
            mayUseAllFields |= Stream.of(Type.getArgumentTypes(descriptor))
                    .anyMatch(argument -> ownClass(argument.getInternalName()) != null);
        }
    }

    /** Arithmetic, such as rounding a time to the second. */
    @Override
    public void visitInsn(int opcode) {
        isPlain &= opcode < Opcodes.IADD || opcode > Opcodes.LUSHR;
    }

    @Override
    public void visitInvokeDynamicInsn(String name, String descriptor, Handle bootstrap, Object... arguments) {
        if (!PLAIN_CALLS.matcher(name).matches()) {
            giveUp();
        }
    }

    /** The class of that name, if the scanned class is one. */
    private @Nullable Class<?> ownClass(String internalName) {
        return Stream.of(
                        Classes.hierarchy(type),
                        ClassUtils.getAllInterfacesForClassAsSet(type),
                        Set.<Class<?>>of(Object.class))
                .flatMap(Collection::stream)
                .filter(each -> Type.getInternalName(each).equals(internalName))
                .findFirst()
                .orElse(null);
    }
}
