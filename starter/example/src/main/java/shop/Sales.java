package shop;

import java.util.List;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Service
class Sales {

    private final Catalog catalog;

    Sales(Catalog catalog) {
        this.catalog = catalog;
    }

    /** Changes all of the prices, or none if a product is unknown. */
    @Transactional
    public List<Price> start(List<String> skus, int cents) {
        return skus.stream().map(sku -> catalog.reprice(sku, cents)).toList();
    }
}
