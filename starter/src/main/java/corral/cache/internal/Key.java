package corral.cache.internal;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;

/**
 * What a value is cached under. The number 1 and the string "1" have the same text, and are two variants of it. An
 * invalidation names only a text, and reaches all its variants. Each variant has its own entry, lease and flight.
 *
 * @param variant empty for a string, which is all that the typed API has
 */
public record Key(String text, String variant) {

    public static final int MAX_LENGTH = 1024;

    private static final int LONGEST_PREFIX = 200;

    /** The key that a string is. It throws IllegalArgumentException if the text is not {@link #isValidText valid}. */
    public static Key of(String text) {
        if (text.length() > MAX_LENGTH) {
            throw new IllegalArgumentException(
                    "A key has at most %d characters, and this one has %d.".formatted(MAX_LENGTH, text.length()));
        }
        if (!isValidText(text)) {
            throw new IllegalArgumentException("A key must be whole Unicode text, and this one has half a character.");
        }
        return new Key(text, "");
    }

    /** Half a surrogate pair would reach Redis as a question mark, and share that key's entry. */
    public static boolean isValidText(String text) {
        return text.length() <= MAX_LENGTH && wholeLength(text) == text.length();
    }

    /** As much of a text's beginning as an eviction by prefix compares. A key that is hashed keeps this much. */
    public static String headOf(String text) {
        String head = text.substring(0, Math.min(text.length(), LONGEST_PREFIX));
        return head.substring(0, wholeLength(head));
    }

    /** Of the chars as they are, because an encoding would turn half a character into a question mark. */
    public static byte[] sha256(String text) {
        ByteBuffer chars = ByteBuffer.allocate(2 * text.length());
        chars.asCharBuffer().put(text);
        try {
            return MessageDigest.getInstance("SHA-256").digest(chars.array());
        } catch (NoSuchAlgorithmException impossible) {
            throw new IllegalStateException(impossible);
        }
    }

    /** Up to the first half of a character. */
    private static int wholeLength(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (Character.isSurrogate(text.charAt(i)) && Character.isBmpCodePoint(text.codePointAt(i++))) {
                return i - 1;
            }
        }
        return text.length();
    }
}
