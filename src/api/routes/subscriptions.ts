// Mail scanners open every link, so a GET only shows a button.
import { mailingOf, openSubscriptionLink, type SubscriptionLink } from '../../services/email/subscriptions.ts';
import { type Route, route } from '../http/route.ts';
import { showDeadLink } from '../pages/dead-links.ts';
import { html, page } from '../pages/pages.ts';

const shared = {
  path: '/subscriptions/{token}',
  access: 'public',
  link: true,
  contentType: 'text/html',
  errors: ['not_found'],
} as const;

function question({ choice, sender, subscription: { address } }: SubscriptionLink): Response {
  const [title, ask, button] =
    choice === 'confirm'
      ? ['Confirm your subscription', 'Get', 'Confirm']
      : ['Unsubscribe', 'Stop getting', 'Unsubscribe'];
  return page(
    title,
    html`<p>${ask} these emails from ${sender} at ${address}?</p><form method="post" class="buttons"><button>${button}</button></form>`,
  );
}

function outcome({ choice, sender, subscription: { address } }: SubscriptionLink): Response {
  return choice === 'confirm'
    ? page(
        'You are subscribed',
        html`<p>${address} will get these emails from ${sender}. Each has a link to unsubscribe.</p>`,
      )
    : page('You are unsubscribed', html`<p>${address} will get no more of these emails from ${sender}.</p>`);
}

function lapsed({ sender, subscription: { address } }: SubscriptionLink): Response {
  const body = html`<p>${sender} has taken ${address} off the list since it was sent. If a newer request came, use that one.</p>`;
  return page('This request has lapsed', body, { status: 410 });
}

export const subscriptionRoutes: Route[] = [
  route(
    { ...shared, method: 'get', summary: 'Show the button that confirms or ends a subscription' },
    ({ env, params }) => {
      const link = openSubscriptionLink(env, params.token);
      return link ? question(link) : showDeadLink();
    },
  ),
  route(
    {
      ...shared,
      method: 'post',
      summary: 'Confirm or end a subscription',
      description: 'It answers 410 if the address was removed after it was asked.',
    },
    async ({ env, params }) => {
      const link = openSubscriptionLink(env, params.token);
      if (!link) return showDeadLink();
      const done = await mailingOf(env, link.workflow).choose(link.choice, link.subscription);
      return done ? outcome(link) : lapsed(link);
    },
  ),
];
