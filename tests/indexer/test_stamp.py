from contextlib import closing

from pagekin.indexer.catalog.database import Database


def test_the_stamp_stands_until_this_connection_or_another_writes(tmp_path):
    with closing(Database(tmp_path / "c.sqlite")) as db, closing(Database(db.path)) as other:
        db.create({})
        stamps = [db.stamp]
        assert db.get("n") is None and db.stamp == stamps[0]
        for writer in (db, other):
            writer.advance("n")
            stamps.append(db.stamp)
        with db.read():
            stamps += [db.stamp, db.stamp]
        db.close()
        other.advance("n")
        assert len({*stamps, db.stamp}) == 6
