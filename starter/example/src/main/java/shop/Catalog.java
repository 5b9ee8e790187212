package shop;

import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Service
@Transactional(readOnly = true)
class Catalog {

    /** The answer depends on the tenant, so with any cache the key must hold it. */
    private static final String TENANT_AND_SKU = "{T(shop.Tenant).current(), #sku}";

    private final Products products;

    Catalog(Products products) {
        this.products = products;
    }

    @Cacheable(cacheNames = "prices", key = TENANT_AND_SKU)
    public Price price(String sku) {
        return find(sku).price();
    }

    @Cacheable(cacheNames = "stock", key = TENANT_AND_SKU)
    public int stock(String sku) {
        return find(sku).stock();
    }

    @Transactional
    @CachePut(cacheNames = "prices", key = TENANT_AND_SKU)
    public Price reprice(String sku, int cents) {
        Product product = find(sku);
        product.reprice(cents);
        return product.price();
    }

    private Product find(String sku) {
        return products.find(Tenant.current(), sku).orElseThrow(() -> new UnknownProductException(sku));
    }
}
