package shop;

class UnknownProductException extends RuntimeException {

    UnknownProductException(String sku) {
        super(Tenant.current() + " does not sell " + sku);
    }
}
