package dev.holdfast.spring;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.holdfast.LockLostException;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.Id;
import jakarta.persistence.PersistenceContext;
import jakarta.persistence.PostPersist;
import java.util.Map;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;

class JpaFlushTest {
  @AutoClose
  private static final TestApp APP =
      new TestApp().start(TransactionTest.Database.class, Jpa.class, Sales.class);

  private final Sales sales = APP.bean(Sales.class);

  @Entity(name = "sale")
  static class Sale {
    @Id long id;
    transient Runnable afterInsert = () -> {};

    @PostPersist
    void inserted() {
      afterInsert.run();
    }
  }

  @EnableTransactionManagement
  static class Jpa {
    @Bean
    LocalContainerEntityManagerFactoryBean entityManagerFactory(DataSource database) {
      var factory = new LocalContainerEntityManagerFactoryBean();
      factory.setDataSource(database);
      factory.setManagedTypes(PersistenceManagedTypes.of(Sale.class.getName()));
      factory.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
      factory.setJpaPropertyMap(Map.of("hibernate.hbm2ddl.auto", "create"));
      return factory;
    }

    @Bean
    JpaTransactionManager transactionManager(EntityManagerFactory entities) {
      return new JpaTransactionManager(entities);
    }
  }

  static class Sales {
    @PersistenceContext EntityManager entities;

    @Locked(name = "a")
    @Transactional
    void save(long id, Runnable afterInsert) {
      Sale sale = new Sale();
      sale.id = id;
      sale.afterInsert = afterInsert;
      entities.persist(sale);
    }

    @Locked(name = "a")
    @Transactional(readOnly = true)
    void saveReadOnly(long id) {
      save(id, () -> {});
    }
  }

  private static boolean isStored(long id) {
    return !new JdbcTemplate(APP.bean(DataSource.class))
        .queryForList("select id from sale where id = ?", id)
        .isEmpty();
  }

  @Test
  void aLockLostWhileJpaFlushesRollsBack() {
    assertThrows(LockLostException.class, () -> sales.save(1, () -> APP.takeAway("a")));
    assertFalse(isStored(1));
    sales.save(1, () -> {});
    assertTrue(isStored(1));
  }

  @Test
  void aReadOnlyTransactionIsNotFlushed() {
    sales.saveReadOnly(2);
    assertFalse(isStored(2));
  }
}
