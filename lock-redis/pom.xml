<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.holdfast</groupId>
    <artifactId>holdfast-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>lock-redis</artifactId>
  <description>Holdfast on Redis and Valkey.</description>

  <properties>
    <test.forks>2</test.forks>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.holdfast</groupId>
      <artifactId>lock-api</artifactId>
    </dependency>
    <dependency>
      <groupId>redis.clients</groupId>
      <artifactId>jedis</artifactId>
      <version>8.0.2</version>
    </dependency>
    <dependency>
      <groupId>dev.holdfast</groupId>
      <artifactId>lock-tck</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.h2database</groupId>
      <artifactId>h2</artifactId>
      <version>2.5.252</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <archive>
            <manifestEntries>
              <Automatic-Module-Name>dev.holdfast.redis</Automatic-Module-Name>
            </manifestEntries>
          </archive>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <executions>
          <!-- Spring Boot pins older versions, so a test runs the backend on each. -->
          <execution>
            <id>jedis-versions</id>
            <phase>process-test-resources</phase>
            <goals>
              <goal>copy</goal>
            </goals>
            <configuration>
              <skip>${skipTests}</skip>
              <outputDirectory>${project.build.directory}/jedis</outputDirectory>
              <artifactItems>
                <artifactItem>
                  <groupId>redis.clients</groupId>
                  <artifactId>jedis</artifactId>
                  <version>6.0.0</version>
                </artifactItem>
                <artifactItem>
                  <groupId>redis.clients</groupId>
                  <artifactId>jedis</artifactId>
                  <version>7.0.0</version>
                </artifactItem>
                <artifactItem>
                  <groupId>redis.clients</groupId>
                  <artifactId>jedis</artifactId>
                  <version>8.0.2</version>
                </artifactItem>
              </artifactItems>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
