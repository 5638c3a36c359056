// xterm.js styles itself with <style> elements and style attributes, which our Content-Security-Policy refuses.
// It takes a document to make its elements with, so it gets one whose elements do the same through the CSS object model.

export function strictDocument(): { document: Document; dispose(): void } {
  const sheets: CSSStyleSheet[] = [];

  const overrides = {
    setAttribute(this: HTMLElement, name: string, value: string): void {
      if (name === 'style') this.style.cssText = value;
      else Element.prototype.setAttribute.call(this, name, value);
    },
    appendChild(this: HTMLElement, child: Node): Node {
      if (!(child instanceof HTMLStyleElement)) return Node.prototype.appendChild.call(this, child);
      const sheet = new CSSStyleSheet();
      sheets.push(sheet);
      document.adoptedStyleSheets.push(sheet);
      return Object.defineProperty(child, 'textContent', { set: (rules: string) => sheet.replaceSync(rules) });
    },
  };
  const createElement = (tag: string) => Object.assign(document.createElement(tag), overrides);

  return {
    document: new Proxy(document, {
      get(real, name) {
        const value = Reflect.get(real, name);
        return name === 'createElement' ? createElement : typeof value === 'function' ? value.bind(real) : value;
      },
    }),
    dispose() {
      document.adoptedStyleSheets = document.adoptedStyleSheets.filter((sheet) => !sheets.includes(sheet));
    },
  };
}
