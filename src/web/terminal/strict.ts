// xterm.js styles itself with <style> elements and style attributes, which our Content-Security-Policy refuses, and it has
// no setting for that. While a terminal is open, both are turned into the same changes through the CSS object model.

/** Returns the way to stop. */
export function routeStylesThroughObjectModel(): () => void {
  const sheets: CSSStyleSheet[] = [];

  HTMLSpanElement.prototype.setAttribute = function (name, value) {
    if (name === 'style') this.style.cssText = value;
    else Element.prototype.setAttribute.call(this, name, value);
  };
  HTMLDivElement.prototype.appendChild = function <Child extends Node>(child: Child): Child {
    if (!(child instanceof HTMLStyleElement)) return Node.prototype.appendChild.call(this, child) as Child;
    const sheet = new CSSStyleSheet();
    sheets.push(sheet);
    document.adoptedStyleSheets.push(sheet);
    return Object.defineProperty(child, 'textContent', { set: (rules: string) => sheet.replaceSync(rules) });
  };

  return () => {
    Reflect.deleteProperty(HTMLSpanElement.prototype, 'setAttribute');
    Reflect.deleteProperty(HTMLDivElement.prototype, 'appendChild');
    document.adoptedStyleSheets = document.adoptedStyleSheets.filter((sheet) => !sheets.includes(sheet));
  };
}
