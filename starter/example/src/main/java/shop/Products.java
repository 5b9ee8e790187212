package shop;

import java.util.Collection;
import java.util.List;
import java.util.Optional;
import org.springframework.data.jpa.repository.Modifying;
import org.springframework.data.jpa.repository.NativeQuery;
import org.springframework.data.repository.Repository;

/** The sleep stands for whatever makes a query worth caching. */
interface Products extends Repository<Product, Long> {

    @NativeQuery("SELECT product.* FROM product, pg_sleep(0.3) WHERE tenant = ?1 AND sku = ?2")
    Optional<Product> find(String tenant, String sku);

    @NativeQuery("SELECT sku, cents FROM product, pg_sleep(0.3) WHERE tenant = ?1 ORDER BY sku")
    List<Price> priceList(String tenant);

    @NativeQuery("SELECT sku, cents FROM product, pg_sleep(0.3) WHERE tenant = ?1 AND sku IN ?2")
    List<Price> prices(String tenant, Collection<String> skus);

    @Modifying
    @NativeQuery("UPDATE product SET cents = cents + ?2 WHERE tenant = ?1")
    void raiseAll(String tenant, int cents);
}
