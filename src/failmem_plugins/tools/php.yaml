# PHP, Composer and Perl.
checks: [phpunit|phpstan|pest, php -l]
prepares: [composer install|dump-autoload]
destroys: [php artisan migrate:refresh]
installs: [composer require]
exits:
  phpunit|phpstan: {any: code}
remedies:
  dependency: [composer install]
errors:
  - pattern: failed opening required .*vendor/autoload\.php
    family: dependency
    example: 'PHP Fatal error:  Uncaught Error: Failed opening required ''/srv/vendor/autoload.php'''
  - pattern: can't locate (?P<module>\S+) in @inc
    family: dependency
    kind: missing-module
    example: Can't locate JSON.pm in @INC (you may need to install the JSON module)
  - pattern: could not be resolved to an installable
    family: dependency
    example: Your requirements could not be resolved to an installable set of packages.
  - pattern: allowed memory size
    family: fatal
    example: 'PHP Fatal error:  Allowed memory size of 134217728 bytes exhausted'
  - pattern: at -e line \d
    family: usage
    example: syntax error at -e line 1, near "s/a/"
