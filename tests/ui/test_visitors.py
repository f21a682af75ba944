"""Who a visitor is, and what is kept for them."""

from browsing import speak, visiting
from playwright.sync_api import expect

from ittsdemo.ui.hosting import visitors


def test_a_browser_is_one_visitor_across_tabs_reloads_and_restarts(browser, serve):
    site = serve()

    def heard(page, description):
        speak(page, description)
        expect(page.locator("[data-part=description]")).to_have_text(description)
        return list(visitors._visitors.values())

    with visiting(browser, site.address) as page:
        (visitor,) = heard(page, "A man")
        visitor.keep("note", {"α": [1]})
        (first,) = visitor._stops
        other = page.context.new_page()
        other.goto(site.address)
        assert heard(other, "A woman") == [visitor]
        assert first in visitor._stops
        other.close()
        page.goto("about:blank")
        site.restart()
        page.goto(site.address)
        (again,) = heard(page, "A man")
        assert again is not visitor
        assert again.kept("note") == {"α": [1]}
