package corral.cache;

/** Stops start-up on a version of Spring Boot or Redis that Corral does not run on. The message says which it needs. */
@SuppressWarnings("serial")
public final class UnsupportedVersionException extends IllegalStateException {

    public UnsupportedVersionException(String message) {
        super(message);
    }
}
