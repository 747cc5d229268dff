# Java, Maven and Gradle.
options: [mvn|mvnw -pl|-P|-f]
checks: [javac|kotlinc|ktlint, mvn|mvnw package]
bypasses: [gradle|gradlew -x, mvn|mvnw -fn]
equivalents:
  - [mvn, mvnw]
  - [gradle, gradlew]
remedies:
  wrong-version: [JAVA_HOME=*]
  sandbox: [GRADLE_USER_HOME=*]
exits:
  javac|kotlinc|ktlint: {any: code}
  sdkmanager: {any: dependency}
errors:
  - pattern: classnotfoundexception|noclassdeffounderror
    family: dependency
    kind: missing-module
    example: 'Caused by: java.lang.ClassNotFoundException: org.postgresql.Driver'
  - pattern: unsupportedclassversionerror|unsupported class file major version
    family: dependency
    kind: wrong-version
    example: Unsupported class file major version 65
  - pattern: invalid target release|release version \d+ not supported
    family: dependency
    kind: wrong-version
    example: 'error: release version 21 not supported'
  - pattern: package [\w.]+ does not exist
    family: dependency
    kind: missing-module
    example: 'Cart.java:1: error: package org.junit does not exist'
  - pattern: could not find artifact|no plugin found for|has not been downloaded
    family: dependency
    example: '[ERROR] No plugin found for prefix ''spring-boot'' in the current project'
  - pattern: unable to locate a java runtime|no java runtime
    family: dependency
    kind: missing-program
    example: The operation couldn't be completed. Unable to locate a Java Runtime.
  - pattern: pkix path
    family: config
    example: 'PKIX path building failed: unable to find valid certification path to requested target'
  - pattern: non-parseable pom
    family: config
    example: '[FATAL] Non-parseable POM /srv/shop/pom.xml: end tag name must match start tag name'
  - pattern: sdk location not found
    family: config
    example: SDK location not found. Define a valid SDK location with an ANDROID_HOME environment variable
  - pattern: no goals have been specified|could not find the selected project
    family: usage
    example: '[ERROR] No goals have been specified for this build.'
  - pattern: no pom in this|does not contain a gradle build
    family: path
    kind: wrong-folder
    example: Directory '/srv' does not contain a Gradle build.
  - pattern: unable to access jarfile|could not find or load main class|child module .* does not exist
    family: path
    kind: missing-path
    example: 'Error: Unable to access jarfile shop.jar'
  - pattern: gc overhead limit
    family: fatal
    example: 'java.lang.OutOfMemoryError: GC overhead limit exceeded'
  - pattern: cannot find symbol
    family: code
    example: 'Cart.java:7: error: cannot find symbol'
