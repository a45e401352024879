from arena.core.text import storable


def test_only_what_a_database_may_refuse_is_replaced():
    assert storable("Hübner\0 \udcfc\ud800 李\n😀") == "Hübner\ufffd \ufffd\ufffd 李\n😀"
