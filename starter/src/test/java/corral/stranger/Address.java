package corral.stranger;

import java.io.Serializable;

/** Stands for a library's record, which is in none of a test application's packages. */
public record Address(String street) implements Serializable {}
