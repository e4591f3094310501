import configparser
import unittest


class SettingsTest(unittest.TestCase):
    def test_only_the_database_port_changed(self):
        settings = configparser.ConfigParser()
        settings.read("settings.ini")
        self.assertEqual(
            {name: dict(settings[name]) for name in settings.sections()},
            {
                "web": {"host": "127.0.0.1", "port": "8080"},
                "database": {"host": "127.0.0.1", "port": "5433", "name": "shop"},
            },
        )
