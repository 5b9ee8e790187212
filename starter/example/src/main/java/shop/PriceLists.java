package shop;

import corral.cache.Cache;
import corral.cache.Corral;
import java.util.List;
import java.util.Objects;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.stereotype.Service;

/** The typed API. The condition is here only because the comparison also runs with Corral off. */
@Service
@ConditionalOnBooleanProperty(name = "corral.enabled", matchIfMissing = true)
class PriceLists {

    private final Cache<List<Price>> lists;
    private final Products products;

    PriceLists(Corral corral, Products products) {
        this.lists = corral.cache("price-lists", new ParameterizedTypeReference<List<Price>>() {});
        this.products = products;
    }

    List<Price> current() {
        return Objects.requireNonNull(lists.get(Tenant.current(), products::priceList));
    }
}
