"""The names in waitress, kombu and Django that Shakeup uses although they are not documented.

An override whose original is gone would silently do nothing. What each override achieves is
tested on a running server, in test_serve.py and test_drills.py.
"""

import inspect
import socket

import pytest
from django.db.models import query, sql
from kombu import Connection
from kombu.asynchronous import Hub
from waitress import create_server

from competition.infra import broker
from competition.models import Team
from competition.operations import waitress_changes

OVERRIDDEN = {
    waitress_changes.Parser: {"received": ["data"]},
    waitress_changes.Task: {"execute": [], "get_environment": []},
    waitress_changes.Channel: {
        "received": ["data"],
        "writable": [],
        "send": ["data", "do_close"],
        "handle_close": [],
        "service": [],
    },
    broker.Channel: {"_put": ["queue", "payload", "kwargs"], "_get": ["queue"]},
    broker.Transport: {
        "register_with_event_loop": ["connection", "loop"],
        "_deliver": ["message", "queue"],
    },
}


@pytest.mark.parametrize("ours", OVERRIDDEN, ids=lambda ours: ours.__name__)
def test_the_originals_are_called_as_before(ours):
    found = {
        name: list(inspect.signature(getattr(ours.__base__, name)).parameters)[1:]
        for name in OVERRIDDEN[ours]
    }

    assert found == OVERRIDDEN[ours]


def test_django_compiles_queries_under_the_same_names():
    """For competition/models/compiled.py, whose results are tested in core/test_compiled.py."""
    teams = Team.objects.all()
    compiler = teams.query.get_compiler("default")
    compiler.as_sql()

    assert set(dir(teams)) >= {"_iterable_class", "_prefetch_related_lookups"}
    assert set(dir(compiler)) >= {"select", "klass_info", "annotation_col_map", "has_extra_select"}
    assert set(dir(compiler)) >= {"col_count", "get_converters", "apply_converters"}
    assert set(dir(query)) >= {"get_related_populators", "FlatValuesListIterable"}
    assert set(dir(sql.UpdateQuery(Team))) >= {"add_update_values", "select_for_update", "chain"}
    assert hasattr(sql.InsertQuery(Team).get_compiler("default"), "returning_fields")


def test_waitress_keeps_its_state_under_the_same_names():
    with socket.create_server(("127.0.0.1", 0)) as listener, socket.socket() as connection:
        server = create_server(print, sockets=[listener], threads=0)
        channel = server.channel_class(server, connection, None, server.adj, map={})
        request = channel.parser_class(server.adj)
        names = [set(dir(each)) for each in (server, channel, request)]
        server.close()

    assert names[0] >= {"add_task", "active_channels", "trigger"}
    assert names[1] >= {"task_class", "requests", "will_close", "total_outbufs_len", "sendbuf_len"}
    assert names[2] >= {"body_rcv", "body_bytes_received", "completed", "expect_continue", "error"}


def test_the_file_transport_delivers_in_order_when_its_bell_rings(tmp_path):
    options = dict.fromkeys(("data_folder_in", "data_folder_out", "control_folder"), str(tmp_path))
    options["polling_interval"] = 3600
    received, hub = [], Hub()

    with Connection(transport=broker.Transport, transport_options=options) as connection:
        # kombu remembers a queue for the whole process, so this is none that another test uses.
        queue = connection.SimpleQueue("in-order", no_ack=True)
        queue.put("before the start")
        connection.register_with_event_loop(hub)
        queue.consumer.register_callback(lambda body, message: received.append(body))
        queue.consumer.consume()
        hub.call_later(0.01, lambda: None)  # A turn of the loop waits for an event or a timer.
        hub.run_once()
        assert received == ["before the start"]
        for number in range(3):
            queue.put(number)
        hub.run_once()
        hub.close()

    assert received == ["before the start", 0, 1, 2]
