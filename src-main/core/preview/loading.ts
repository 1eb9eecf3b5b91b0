interface Request {
  requestId: string;
  type?: string;
  frameId?: string;
  request: { method: string };
}

/** How far a page's document and its requests have got, from the events of the DevTools protocol. */
export class Loading {
  /** The main frame's. */
  frameId = '';
  isLoading = false;
  /** The next document has been asked for and has not begun to arrive. Chromium holds commands back meanwhile. */
  awaitsServer = false;
  /** The document is the answer to a form, which a reload would send again. */
  isPosted = false;
  readonly requests = new Set<string>();
  /** When a request last ended. */
  activeAt = 0;
  #method = 'GET';

  /** They also hear the frames of other processes. */
  readonly requestListeners = {
    'Network.requestWillBeSent': ({ requestId, type, frameId, request }: Request): void => {
      if (type === 'Document' && frameId === this.frameId) this.#method = request.method;
      if (type !== 'EventSource') this.requests.add(requestId);
    },
    'Network.loadingFinished': (request: Request): void => this.#end(request),
    'Network.loadingFailed': (request: Request): void => this.#end(request),
  };

  arrive(frameId: string): void {
    this.frameId = frameId;
    this.awaitsServer = false;
    this.isPosted = this.#method === 'POST';
    this.requests.clear();
  }

  stop(): void {
    this.isLoading = this.awaitsServer = false;
  }

  #end({ requestId }: Request): void {
    if (this.requests.delete(requestId)) this.activeAt = Date.now();
  }
}
