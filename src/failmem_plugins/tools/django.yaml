# Django and Alembic.
prepares: [alembic upgrade, django-admin migrate]
looks: [alembic current|heads|history, python *manage.py showmigrations|sqlmigrate|diffsettings]
remedies:
  state: [alembic upgrade head|heads, python *manage.py migrate]
bypasses: [alembic stamp]
exits:
  alembic|flyway: {any: state}
errors:
  - pattern: improperlyconfigured
    family: config
    example: 'django.core.exceptions.ImproperlyConfigured: The SECRET_KEY setting must not be empty.'
  - pattern: unapplied migration
    family: state
    example: 'You have 3 unapplied migration(s). Your project may not work properly until you apply the migrations for app(s): shop.'
  - pattern: database is not up to date
    family: state
    example: 'FAILED: Target database is not up to date.'
