# Dart and Flutter.
launchers: [fvm]
prepares: [dart|flutter pub get]
installs: [dart|flutter pub add, dart|flutter pub global activate]
remedies:
  dependency: [dart|flutter pub get]
