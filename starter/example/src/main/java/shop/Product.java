package shop;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;

@Entity
class Product {

    @Id
    private long id;

    private String tenant = "";
    private String sku = "";
    private int cents;
    private int stock;

    Price price() {
        return new Price(sku, cents);
    }

    int stock() {
        return stock;
    }

    void reprice(int cents) {
        this.cents = cents;
    }
}
