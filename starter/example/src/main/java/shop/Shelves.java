package shop;

import corral.cache.annotation.CacheEntry;
import corral.cache.annotation.CacheEvictTags;
import corral.cache.annotation.CacheableEach;
import java.util.Collection;
import java.util.List;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

/** Corral's own annotations: a batch, a tag and a TTL. */
@Service
@Transactional(readOnly = true)
class Shelves {

    private final Products products;

    Shelves(Products products) {
        this.products = products;
    }

    /** One query for the products that no instance has. A price of under 2.00 is an offer, and is checked more often. */
    @CacheableEach(cacheNames = "shelves", resultId = "#result.sku")
    @CacheEntry(tags = "'tenant:' + #tenant", ttl = "#result.cents < 200 ? '30s' : '1h'")
    public List<Price> prices(String tenant, Collection<String> skus) {
        return products.prices(tenant, skus);
    }

    @Transactional
    @CacheEvictTags("'tenant:' + #tenant")
    public void raiseAll(String tenant, int cents) {
        products.raiseAll(tenant, cents);
    }
}
