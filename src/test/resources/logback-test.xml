<?xml version="1.0" encoding="UTF-8"?>
<!-- Spring Boot's usual console, which also keeps libraries quiet before the first instance has started. -->
<configuration>
  <!-- Before packaging, the starter's copy of this file is on the class path too, and Logback would print pages about it. -->
  <statusListener class="ch.qos.logback.core.status.NopStatusListener"/>
  <include resource="org/springframework/boot/logging/logback/defaults.xml"/>
  <include resource="org/springframework/boot/logging/logback/console-appender.xml"/>
  <logger name="io.zonky" level="WARN"/>
  <root level="INFO">
    <appender-ref ref="CONSOLE"/>
  </root>
</configuration>
