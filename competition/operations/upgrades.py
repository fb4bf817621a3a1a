"""Migrating a database to this version in one transaction."""

from django.core.management import call_command
from django.db import connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations import CreateModel, Migration
from django.db.migrations.executor import MigrationExecutor


def upgrade(alias: str) -> None:
    """Apply all due migrations in one transaction, so that a kill leaves the database as it was.

    By itself, Django commits a migration first and records it afterwards.
    """
    database = connections[alias]
    executor = MigrationExecutor(database)
    due = [step for step, _ in executor.migration_plan(executor.loader.graph.leaf_nodes())]
    if not due:
        return
    # SQLite can switch its checks off only outside a transaction. Each migration checks its result.
    with database.constraint_checks_disabled(), transaction.atomic(using=alias):
        if database.vendor == "postgresql":
            # PostgreSQL cannot alter a table that has a deferred check pending.
            database.cursor().execute("SET CONSTRAINTS ALL IMMEDIATE")
        if _has_made_its_tables(due[0], database):
            executor.recorder.record_applied(due[0].app_label, due[0].name)
        call_command("migrate", database=alias, verbosity=0, skip_checks=True)


def _has_made_its_tables(migration: Migration, database: BaseDatabaseWrapper) -> bool:
    """True where an earlier release was killed between this migration's commit and its record."""
    made = {
        f"{migration.app_label}_{operation.name.lower()}"
        for operation in migration.operations
        if isinstance(operation, CreateModel)
    }
    return not made.isdisjoint(database.introspection.table_names())
