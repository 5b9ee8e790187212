package shop;

import java.io.Serializable;

/** Spring's Redis cache needs it to be serializable. Corral does not. */
public record Price(String sku, int cents) implements Serializable {}
