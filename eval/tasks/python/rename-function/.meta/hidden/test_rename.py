import unittest

import invoice
import prices
import shipping


class RenameTest(unittest.TestCase):
    def test_new_name(self):
        self.assertEqual(prices.total_price([(250, 2), (100, 1)]), 600)

    def test_old_name_is_gone(self):
        for module in (prices, invoice, shipping):
            self.assertFalse(hasattr(module, "calc"), module.__name__)

    def test_callers_work(self):
        self.assertEqual(invoice.invoice([(500, 2)]), {"net": 1000, "gross": 1200})
        self.assertEqual([shipping.shipping([(n, 1)]) for n in (4999, 5000)], [495, 0])

    def test_similar_name_is_kept(self):
        self.assertEqual(prices.calc_tax(100), 20)
