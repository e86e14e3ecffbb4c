import type { Browser } from "playwright-core";

/** Opens the game's page on one of its modules, and gives what the page then shows: an answer, or an error. */
export async function playInBrowser(browser: Browser, site: string, module: string, room: string): Promise<string> {
  const page = await browser.newPage();
  try {
    const crashed = new Promise<never>((_, reject) => page.on("pageerror", reject));
    const shown = page
      .goto(`${site}/?${new URLSearchParams({ module, room }).toString()}`)
      .then(() => page.locator("output:not(:empty)").innerText());
    return await Promise.race([shown, crashed]);
  } finally {
    await page.close();
  }
}
