"""The server's health in Prometheus's text format."""

from prometheus_client import CollectorRegistry, Gauge, generate_latest

from competition.site.health import Health


def exposition(health: Health) -> bytes:
    registry = CollectorRegistry()

    def gauge(name: str, meaning: str, *labels: str) -> Gauge:
        return Gauge(name, meaning, labels, namespace="shakeup", registry=registry)

    waiting = gauge("queue_waiting", "Work that no worker has begun.", "queue")
    running = gauge("queue_running", "Work under way.", "queue")
    oldest = gauge("queue_oldest_seconds", "The age of the oldest unfinished work.", "queue")
    for queue in (health.live, health.bulk):
        waiting.labels(queue.name).set(queue.waiting)
        running.labels(queue.name).set(queue.running)
        oldest.labels(queue.name).set(queue.oldest_seconds)
    processes = gauge("processes", "Processes with a recent heartbeat.", "role")
    for role, count in health.processes.items():
        processes.labels(role.value).set(count)
    gauge("recent_failures", "Work given up on in the last seven days.").set(health.failed)
    gauge("disk_free_bytes", "Room left for stored files.").set(health.disk.free)
    return generate_latest(registry)
