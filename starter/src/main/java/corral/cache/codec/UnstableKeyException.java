package corral.cache.codec;

/** A key has no text that equal keys share on every instance. The message names a class, and never its contents. */
public final class UnstableKeyException extends IllegalArgumentException {

    private static final long serialVersionUID = 1;

    UnstableKeyException(Class<?> type, String cause) {
        super("A key that is or holds a %s has no stable form: %s. Make the key of ids, strings or records."
                .formatted(type.getTypeName(), cause));
    }
}
